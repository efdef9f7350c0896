// The objects of some classes: their count, their table, and their numbers on the picture.

import { byId, element } from "../shared/dom.js";
import { pinned } from "./edits.js";
import { change, wanted } from "./history.js";
import { on, state, toggleSelected } from "./state.js";
import { brushClass } from "./teaching.js";

const MOST_NUMBERS = 400; // on the picture at once
const LEAST_NUMBERED_SIDE = 15; // on screen; a number would hide a smaller object
const NUMBER = new Intl.NumberFormat("en-GB", { maximumFractionDigits: 0 });
const [body, split, fillHoles, minArea] = ["object-rows", "split-objects", "fill-holes", "min-area"].map(byId);

const find = (changes) => change({ objects: { ...wanted().objects, ...changes } });

function open(classes) {
  const objects = { classes, split: false, fill_holes: true, min_area: null };
  // So that the next image's objects are of the same classes.
  change(wanted().mode === "classes" ? { objects, colors: pinned(wanted()) } : { objects });
}

function newRow(_, row) {
  const { areas, columns } = state.shown.partition;
  const cells = [
    NUMBER.format(areas[row]),
    NUMBER.format(columns.length[row]),
    NUMBER.format(columns.width[row]),
    columns.circularity[row] ? columns.circularity[row].toFixed(2) : "",
  ];
  const heading = element("th", { scope: "row" }, element("button", { className: "quiet" }, row + 1));
  const node = element("tr", {}, heading, ...cells.map((text) => element("td", {}, text)));
  node.addEventListener("click", () => toggleSelected(row + 1));
  return node;
}

function showTable() {
  const { request, partition, problem } = state.shown;
  if (!request.objects) return body.replaceChildren();
  const { classes, ...options } = request.objects;
  const [count, listed] = [partition.areas.length, partition.columns?.length ?? []];
  const counted = problem ? "Objects" : `${NUMBER.format(count)} object${count === 1 ? "" : "s"}`;
  byId("object-count").textContent = `${counted} of ${classes.join(" and ")}`;
  [split.checked, fillHoles.checked, minArea.value] = [options.split, options.fill_holes, options.min_area];
  minArea.placeholder = `${partition.min_area ?? ""} (auto)`;
  body.replaceChildren(...listed.map(newRow));
  const { n_specks, min_area } = partition;
  byId("object-notes").textContent =
    (n_specks ? `Not counted: ${NUMBER.format(n_specks)} under ${NUMBER.format(min_area)} pixels. ` : "") +
    (count > listed.length ? `The download lists the other ${NUMBER.format(count - listed.length)} too.` : "");
}

export function drawNumbers(context, view) {
  const { request, partition } = state.shown;
  if (!request.objects || !partition.centres) return;
  Object.assign(context, { font: "600 11px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
  Object.assign(context, { fillStyle: "#fff", strokeStyle: "#000c", lineWidth: 3, lineJoin: "round" });
  const isInSight = ([x, y]) => x >= 0 && y >= 0 && x <= view.width && y <= view.height;
  const numbers = partition.centres
    .map(([x, y], row) => [...view.toStage(x, y), row])
    .filter((each) => isInSight(each) && Math.sqrt(partition.areas[each[2]]) * view.scale >= LEAST_NUMBERED_SIDE);
  if (numbers.length > MOST_NUMBERS) return;
  for (const [x, y, row] of numbers) {
    context.strokeText(row + 1, x, y);
    context.fillText(row + 1, x, y);
  }
}

byId("show-objects").addEventListener("click", () => {
  open([...state.selected].toSorted((a, b) => a - b).map((label) => state.shown.partition.names[label - 1]));
});
byId("taught-objects").addEventListener("click", () => open([brushClass().name]));
byId("close-objects").addEventListener("click", () => change({ objects: null }));
split.addEventListener("change", () => find({ split: split.checked }));
fillHoles.addEventListener("change", () => find({ fill_holes: fillHoles.checked }));
minArea.addEventListener("change", () => {
  if (minArea.reportValidity()) find({ min_area: minArea.value ? minArea.valueAsNumber : null });
});

on("result", showTable);
on("result look", ({ picked } = {}) => {
  [...body.children].forEach((row, index) => (row.querySelector("button").ariaPressed = state.selected.has(index + 1)));
  if (picked && !matchMedia("(max-width: 760px)").matches) body.children[picked - 1]?.scrollIntoView({ block: "nearest" });
});
