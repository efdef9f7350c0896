// The picture: keeps the canvases in step with the result, the look and the view.

import { byId } from "../shared/dom.js";
import { beginStroke, drawStrokes } from "./brush.js";
import { sharpen, sharpest } from "./detail.js";
import { listen } from "./gestures.js";
import { look } from "./looks.js";
import { drawNumbers } from "./objects.js";
import { GROUNDS, paintLabels, paintPhoto } from "./painter.js";
import { viewOf } from "./requests.js";
import { addClick, drawClicks } from "./selecting.js";
import { emit, on, state, toggleSelected } from "./state.js";
import { Viewport } from "./viewport.js";

const MOST_CANVAS_PIXELS = 2.5e6; // beyond this, a repaint would no longer feel immediate

const [stage, photoCanvas, overlay, marks] = ["stage", "photo", "overlay", "marks"].map(byId);
const view = new Viewport();
let size = null;
let frame = 0;
let marksFrame = 0;
let photoDrawn = null;
let pointer = null;

function ground() {
  const { request, partition } = state.shown;
  if (!partition.areas.length || request.objects) return GROUNDS.clear;
  if (request.mode === "select") return partition.total ? GROUNDS.dimmed : GROUNDS.clear;
  return GROUNDS.hatched;
}

/** What the user has put on the picture. It shows at once, before the result that follows from it. */
function drawMarks() {
  marksFrame = 0;
  if (!view.image) return;
  const context = marks.getContext("2d");
  context.reset();
  context.scale(marks.width / view.width, marks.width / view.width);
  drawClicks(context, view);
  drawNumbers(context, view);
  drawStrokes(context, view);
}

function draw() {
  frame = 0;
  if (!state.shown || !size) return;
  const { width, height } = size;
  const density = Math.min(devicePixelRatio, Math.sqrt(MOST_CANVAS_PIXELS / (width * height)));
  const pixels = { width: Math.round(width * density), height: Math.round(height * density) };
  if (overlay.width !== pixels.width || overlay.height !== pixels.height) {
    for (const canvas of [photoCanvas, overlay, marks]) Object.assign(canvas, pixels);
    photoDrawn = null;
  }
  view.resize(width, height, state.shown.tile);
  const { tile, partition, photo, photoGrid } = sharpest(view);
  if (photoDrawn !== photo) paintPhoto(photoCanvas, view, tile, photo, photoGrid);
  photoDrawn = photo;
  paintLabels(overlay, view, tile, partition, { ...state, ...look(), ground: ground() });
  drawMarks();
  byId("fit").textContent = `${Math.round(view.scale * 100)}%`;
  byId("fit").ariaLabel = `${byId("fit").textContent}: fit to the window`;
  point(pointer);
  sharpen(view, density, redraw);
}

function redraw() {
  frame ||= requestAnimationFrame(draw);
}

function redrawMarks() {
  marksFrame ||= requestAnimationFrame(drawMarks);
}

const moving = (move) => (...amounts) => {
  if (!view.image) return;
  move(...amounts);
  photoDrawn = null;
  redraw();
};
const zoom = moving((factor, x, y) => view.zoom(factor, x, y));

/** The label at a place on the stage: 0 where pixels are left out, and null off the image. */
function labelAt(place) {
  if (!place || !view.image) return null;
  const [x, y] = view.toImage(...place);
  const { tile, partition } = sharpest(view);
  const inside = x >= 0 && y >= 0 && x < tile.width && y < tile.height;
  return inside ? partition.table[tile.partAt(x, y)] : null;
}

function point(place) {
  pointer = place;
  emit("pointer", { label: labelAt(place), place, size });
}

function pick(place, isOpposite) {
  const label = labelAt(place);
  const kind = viewOf(state.shown.request);
  if (kind === "select" && label !== null) addClick(view.toImage(...place), isOpposite);
  else if (kind !== "teach" && label) toggleSelected(label);
}

listen(byId("surface"), {
  pan: moving((dx, dy) => view.pan(dx, dy)),
  zoom,
  point,
  pick,
  beginStroke: (event) => view.image && beginStroke(event, view, redrawMarks),
});
byId("zoom-in").addEventListener("click", () => zoom(1.5));
byId("zoom-out").addEventListener("click", () => zoom(1 / 1.5));
byId("fit").addEventListener("click", moving(() => view.fit()));

new ResizeObserver(([{ contentRect }]) => {
  size = contentRect.width && contentRect.height ? contentRect : null;
  photoDrawn = null;
  draw();
}).observe(stage);
on("result look", redraw);
on("history", redrawMarks);
