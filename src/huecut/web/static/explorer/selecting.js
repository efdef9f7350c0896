// Selecting one thing by clicks inside and outside it.

import { byId, chosen } from "../shared/dom.js";
import { percent } from "./colors.js";
import { change, wanted } from "./history.js";
import { requestFor } from "./requests.js";
import { on, state } from "./state.js";

const MARK_RADIUS = 8;

const clicks = () => requestFor(wanted()).clicks ?? [];

/** `isOpposite`: with the right button or a modifier key, a click means the other side. */
export function addClick([x, y], isOpposite) {
  const inside = (chosen("side") === "inside") !== isOpposite;
  change({ click: { image: state.shown.request.image, x: Math.floor(x), y: Math.floor(y), inside } });
}

export function drawClicks(context, view) {
  for (const { x, y, inside } of clicks()) {
    const [left, top] = view.toStage(x + 0.5, y + 0.5);
    Object.assign(context, { fillStyle: inside ? "#12915f" : "#d92d20", strokeStyle: "#fff", lineWidth: 2 });
    context.beginPath();
    context.arc(left, top, MARK_RADIUS, 0, 2 * Math.PI);
    context.fill();
    context.stroke();
    context.fillStyle = "#fff";
    context.fillRect(left - 4, top - 1, 8, 2);
    if (inside) context.fillRect(left - 1, top - 4, 2, 8);
  }
}

byId("clear-clicks").addEventListener("click", () => {
  change({ clicks: wanted().clicks.filter((click) => click.image !== wanted().image) });
});

on("result", () => {
  const { request, tile, partition } = state.shown;
  if (request.mode !== "select") return;
  const share = percent(partition.total / (tile.width * tile.height));
  byId("selection").textContent = partition.total
    ? `${share} of the image is selected. Click what is missing, and remove what does not belong.`
    : "Click the thing that you want to cut out.";
  byId("clear-clicks").disabled = !request.clicks.length;
  byId("download-cutout").disabled = !partition.total;
});
