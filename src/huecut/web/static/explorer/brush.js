// Painting strokes on the picture, and drawing those that there are.

import { byId, chosen } from "../shared/dom.js";
import { hex, vivid } from "./colors.js";
import { change, wanted } from "./history.js";
import { viewOf } from "./requests.js";
import { on, state } from "./state.js";

const ERASER = 0;
const PEN_ERASER_BUTTON = 5;
const LEAST_STEP = 1.5; // on screen, between the points of a stroke
const [ring, size] = ["ring", "brush-size"].map(byId);
let current = null;
let hasPen = false;

const isPainting = () => state.shown && viewOf(state.shown.request) === "teach" && chosen("tool") !== "move";
const tenths = (value) => Math.round(10 * value) / 10;

/** A stroke to follow the pointer with, or null if this press is not for painting. */
export function beginStroke({ pointerType, button }, view, redraw) {
  hasPen ||= pointerType === "pen";
  // Beside a pen, a touch is a resting hand or a wish to move the picture.
  if (!isPainting() || (hasPen && pointerType === "touch")) return null;
  if (button !== 0 && button !== PEN_ERASER_BUTTON) return null;
  const erases = chosen("tool") === "eraser" || button === PEN_ERASER_BUTTON;
  const stroke = (current = {
    image: state.shown.request.image,
    class_id: erases ? ERASER : Number(chosen("brush-class")),
    radius: Math.max(0.5, tenths(size.valueAsNumber / 2 / view.scale)),
    points: [],
  });
  return {
    extend(place) {
      const [x, y] = view.toImage(...place).map(tenths);
      const [lastX, lastY] = stroke.points.at(-1) ?? [Infinity, 0];
      if (Math.hypot(x - lastX, y - lastY) * view.scale >= LEAST_STEP) stroke.points.push([x, y]);
      redraw();
    },
    end(isKept) {
      current = null;
      const { width, height } = view.image;
      const reach = stroke.radius;
      const [xs, ys] = [0, 1].map((axis) => stroke.points.map((point) => point[axis]));
      const overlaps = (values, length) => values.some((v) => v > -reach) && values.some((v) => v < length + reach);
      if (isKept && overlaps(xs, width) && overlaps(ys, height)) change({ stroke });
      redraw();
    },
  };
}

export function drawStrokes(context, view) {
  const { request } = state.shown;
  if (viewOf(request) !== "teach" || !byId("show-strokes").checked && !current) return;
  const { strokes, teaching } = wanted();
  context.translate(view.x, view.y);
  context.scale(view.scale, view.scale);
  context.rect(0, 0, view.image.width, view.image.height);
  context.clip();
  context.lineCap = context.lineJoin = "round";
  for (const { image, class_id, radius, points } of current ? [...strokes, current] : strokes) {
    if (image !== request.image || !points.length) continue;
    const label = 1 + teaching.classes.findIndex(({ id }) => id === class_id);
    // A stroke of a class that was removed wipes, as the eraser does.
    context.globalCompositeOperation = label ? "source-over" : "destination-out";
    context.fillStyle = context.strokeStyle = hex(vivid(label || 1));
    context.lineWidth = 2 * radius;
    context.beginPath();
    context.arc(...points[0], radius, 0, 2 * Math.PI);
    context.fill();
    context.beginPath();
    for (const point of points) context.lineTo(...point);
    context.stroke();
  }
}

on("pointer", ({ place }) => {
  ring.hidden = !place || !isPainting();
  if (!ring.hidden) Object.assign(ring.style, { width: `${size.value}px`, left: `${place[0]}px`, top: `${place[1]}px` });
});
