// The image's colours in each of HCPC's planes, one for every pair of features, tinted by label.

import { byId, element } from "../shared/dom.js";
import { complain } from "../shared/notice.js";
import { getJson } from "../shared/server.js";
import { packed, vivid } from "./colors.js";
import { on, state, working } from "./state.js";

const SIDE = 240;
const EDGE = 10;
const FADED = packed([70, 70, 76]);
const panel = byId("planes");
const picture = new ImageData(SIDE, SIDE);
let asked = null;
let cloud = null;
let planes = [];

function layOut() {
  const { axes } = cloud;
  planes = axes.flatMap((_, across) => axes.slice(across + 1).map((_, i) => [across, across + 1 + i]));
  panel.replaceChildren(...planes.map(([across, up]) => plot(axes[across], axes[up])));
}

/** On a narrow page the panel opens below the fold. */
const reveal = () => panel.scrollIntoView({ block: "nearest" });

function plot(across, up) {
  const title = `${across} across, ${up} up. Click to change the size.`;
  const canvas = element("canvas", { width: SIDE, height: SIDE });
  const button = element("button", { title }, canvas, `${across} × ${up}`);
  button.addEventListener("click", () => {
    panel.classList.toggle("large");
    button.scrollIntoView({ block: "nearest", inline: "center" });
  });
  return button;
}

function draw() {
  const { tile, partition } = state.shown;
  const focus = state.highlighted ? new Set([state.highlighted]) : state.selected;
  const paints = partition.areas.map((_, row) =>
    !focus.size || focus.has(row + 1) ? packed(vivid(row + 1)) : FADED,
  );
  const colors = cloud.cells.map((cell) => paints[partition.table[tile.parts[cell]] - 1] ?? FADED);
  const order = [...colors.keys()].sort((a, b) => (colors[b] === FADED) - (colors[a] === FADED));
  const reach = (SIDE - 2 * EDGE) / 255;
  panel.querySelectorAll("canvas").forEach((canvas, plane) => {
    const [xs, ys] = planes[plane].map((axis) => cloud.points[axis]);
    const out = new Uint32Array(picture.data.buffer).fill(0);
    for (const i of order) {
      const size = cloud.sizes[i];
      const x = Math.round(EDGE + xs[i] * reach - size / 2);
      const y = Math.round(SIDE - EDGE - ys[i] * reach - size / 2);
      for (let row = y; row < y + size; row++) {
        for (let column = x; column < x + size; column++) out[row * SIDE + column] = colors[i];
      }
    }
    canvas.getContext("2d").putImageData(picture, 0, 0);
  });
}

byId("show-planes").addEventListener("click", reveal);
on("result look", async () => {
  if (panel.hidden) return;
  const { image, colors } = state.shown.request;
  const space = colors?.space;
  const path = `images/${image}/planes${space ? `?space=${space}` : ""}`;
  if (asked !== path) {
    const isOpening = asked === null;
    [asked, cloud] = [path, null];
    const fetched = await working(getJson(path)).catch(complain);
    if (asked !== path || !fetched) return;
    cloud = fetched;
    layOut();
    if (isOpening) reveal();
  }
  if (cloud) draw();
});
