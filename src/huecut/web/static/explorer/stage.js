// The picture: keeps the canvases in step with the result, the look and the view.

import { byId, chosen } from "../shared/dom.js";
import { sharpen, sharpest } from "./detail.js";
import { listen } from "./gestures.js";
import { paintLabels, paintPhoto } from "./painter.js";
import { emit, on, state, toggleSelected } from "./state.js";
import { Viewport } from "./viewport.js";

const MOST_CANVAS_PIXELS = 2.5e6; // beyond this, a repaint would no longer feel immediate

const [stage, photoCanvas, overlay] = ["stage", "photo", "overlay"].map(byId);
const view = new Viewport();
let size = null;
let frame = 0;
let photoDrawn = null;
let pointer = null;

function draw() {
  frame = 0;
  if (!state.shown || !size) return;
  const { width, height } = size;
  const density = Math.min(devicePixelRatio, Math.sqrt(MOST_CANVAS_PIXELS / (width * height)));
  const pixels = { width: Math.round(width * density), height: Math.round(height * density) };
  if (overlay.width !== pixels.width || overlay.height !== pixels.height) {
    for (const canvas of [photoCanvas, overlay]) Object.assign(canvas, pixels);
    photoDrawn = null;
  }
  view.resize(width, height, state.shown.sheet);
  const { sheet, level, photo } = sharpest(view);
  if (photoDrawn !== photo) paintPhoto(photoCanvas, view, sheet, photo);
  photoDrawn = photo;
  paintLabels(overlay, view, sheet, level, {
    ...state,
    fill: chosen("fill"),
    opacity: Math.round(byId("opacity").value * 2.55),
    outlines: byId("outlines").ariaPressed === "true",
  });
  byId("fit").textContent = `${Math.round(view.scale * 100)}%`;
  byId("fit").ariaLabel = `${byId("fit").textContent}: fit to the window`;
  point(pointer);
  sharpen(view, density, redraw);
}

function redraw() {
  frame ||= requestAnimationFrame(draw);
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
  const { sheet, level } = sharpest(view);
  const inside = x >= 0 && y >= 0 && x < sheet.width && y < sheet.height;
  return inside ? level.table[sheet.leafAt(x, y)] : null;
}

function point(place) {
  pointer = place;
  emit("pointer", { label: labelAt(place), place, size });
}

listen(byId("surface"), {
  pan: moving((dx, dy) => view.pan(dx, dy)),
  zoom,
  point,
  pick: (place) => labelAt(place) && toggleSelected(labelAt(place)),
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
