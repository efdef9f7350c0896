// Draws a sheet at the screen's resolution: the cost does not grow with the image,
// and outlines are a hair wide at any zoom.

import { packed, vivid } from "./colors.js";

const HATCH = [packed([38, 38, 42]), packed([52, 52, 57])];
const [LIGHT_OUTLINE, DARK_OUTLINE] = [packed([255, 255, 255]), packed([24, 24, 26])];
const SELECTED_OUTLINE = packed([255, 235, 0]);

/** For each label, its paint on even and odd stripes. Left-out and hidden labels are hatched. */
function paints(level, { fill, opacity, selected, isolating, highlighted }) {
  const table = new Uint32Array(2 * (level.areas.length + 1));
  table.set(HATCH);
  level.colors.forEach((mean, row) => {
    const label = row + 1;
    let paint = fill === "none" ? 0 : packed(fill === "mean" ? mean : vivid(label), opacity);
    if (isolating) paint = 0;
    else if (highlighted && label !== highlighted) paint = packed([24, 24, 26], 215);
    else if (highlighted) paint = packed(vivid(label), 150);
    table.set(isolating && !selected.has(label) ? HATCH : [paint, paint], 2 * label);
  });
  return table;
}

const outlineOn = ([red, green, blue]) =>
  0.3 * red + 0.6 * green + 0.1 * blue > 190 ? DARK_OUTLINE : LIGHT_OUTLINE;

/** Which canvas pixels of one axis fall on the image, and the sheet's cell under each. */
function cellsAlong(length, start, scale, imageLength, sheetStart, step) {
  const first = Math.max(0, Math.round(start));
  const end = Math.min(length, Math.round(start + imageLength * scale));
  const cells = new Int32Array(Math.max(0, end - first));
  for (let i = 0; i < cells.length; i++) {
    const pixel = Math.min(Math.max((first + i + 0.5 - start) / scale, 0), imageLength - 0.5);
    cells[i] = (pixel - sheetStart) / step;
  }
  return [first, cells];
}

function paintRows(out, width, leaves, stride, table, columns, rows, paint, marked, lines) {
  const above = new Uint32Array(columns.length);
  for (let x = 0; x < columns.length; x++) above[x] = table[leaves[rows[0] * stride + columns[x]]];
  for (let y = 0; y < rows.length; y++) {
    const source = rows[y] * stride;
    const target = y * width;
    let before = table[leaves[source + columns[0]]];
    for (let x = 0; x < columns.length; x++) {
      const label = table[leaves[source + columns[x]]];
      const upper = above[x];
      let color = paint[2 * label + (((x + y) >> 3) & 1)];
      if (label !== before || label !== upper) {
        if (marked[label] | marked[before] | marked[upper]) color = SELECTED_OUTLINE;
        else if (lines) color = lines[label];
        above[x] = before = label;
      }
      out[target + x] = color;
    }
  }
}

let buffer = new ImageData(1, 1);

export function paintLabels(canvas, view, sheet, level, look) {
  const { width, height } = canvas;
  const density = width / view.width;
  const scale = view.scale * density;
  const { left, top, step, columns: stride } = sheet.window;
  const [x, columns] = cellsAlong(width, view.x * density, scale, sheet.width, left, step);
  const [y, rows] = cellsAlong(height, view.y * density, scale, sheet.height, top, step);
  if (buffer.width !== width || buffer.height !== height) buffer = new ImageData(width, height);
  const marked = new Uint8Array(level.areas.length + 1);
  if (!look.isolating) for (const label of look.selected) marked[label] = 1;
  const out = new Uint32Array(buffer.data.buffer);
  const paint = paints(level, look);
  const lines = look.outlines && Uint32Array.from([[0, 0, 0], ...level.colors], outlineOn);
  paintRows(out, width, sheet.leaves, stride, level.table, columns, rows, paint, marked, lines);
  const context = canvas.getContext("2d");
  context.clearRect(0, 0, width, height);
  context.putImageData(buffer, x, y, 0, 0, columns.length, rows.length);
}

export function paintPhoto(canvas, view, { window, width, height }, photo) {
  const density = canvas.width / view.width;
  const scale = view.scale * density;
  const [x, y] = [view.x * density, view.y * density];
  const context = canvas.getContext("2d");
  context.reset();
  // On whole pixels, as the labels are, so that no rim of photo shows around them.
  const [left, top] = [Math.round(x), Math.round(y)];
  context.rect(left, top, Math.round(x + width * scale) - left, Math.round(y + height * scale) - top);
  context.clip();
  const cell = window.step * scale;
  context.imageSmoothingEnabled = cell < 4;
  context.drawImage(
    photo,
    x + window.left * scale,
    y + window.top * scale,
    window.columns * cell,
    window.rows * cell,
  );
}
