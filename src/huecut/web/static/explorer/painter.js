// Draws a tile at the screen's resolution: the cost does not grow with the image,
// and outlines are a hair wide at any zoom.

import { packed, vivid } from "./colors.js";

const HATCH = [packed([38, 38, 42]), packed([52, 52, 57])];
const [LIGHT_OUTLINE, DARK_OUTLINE] = [packed([255, 255, 255]), packed([24, 24, 26])];
const SELECTED_OUTLINE = packed([255, 235, 0]);

/** The paint of label 0, on even and odd stripes. */
export const GROUNDS = { hatched: HATCH, clear: [0, 0], dimmed: Array(2).fill(packed([24, 24, 26], 170)) };

/** For each label, its paint on even and odd stripes. Hidden labels are hatched. */
function paints(partition, { ground, fill, opacity, selected, isolating, highlighted }) {
  const table = new Uint32Array(2 * (partition.areas.length + 1));
  table.set(isolating ? HATCH : ground);
  partition.colors?.forEach((mean, row) => {
    const label = row + 1;
    const alpha = Math.round(opacity * 2.55);
    let paint = fill === "none" ? 0 : packed(fill === "mean" ? mean : vivid(label), alpha);
    if (isolating) paint = 0;
    else if (highlighted && label !== highlighted) paint = packed([24, 24, 26], 215);
    else if (highlighted) paint = packed(vivid(label), 150);
    table.set(isolating && !selected.has(label) ? HATCH : [paint, paint], 2 * label);
  });
  return table;
}

const outlineOn = ([red, green, blue]) =>
  0.3 * red + 0.6 * green + 0.1 * blue > 190 ? DARK_OUTLINE : LIGHT_OUTLINE;

/** Which canvas pixels of one axis fall on the image, and the tile's cell under each. */
function cellsAlong(length, start, scale, imageLength, gridStart, step) {
  const first = Math.max(0, Math.round(start));
  const end = Math.min(length, Math.round(start + imageLength * scale));
  const cells = new Int32Array(Math.max(0, end - first));
  for (let i = 0; i < cells.length; i++) {
    const pixel = Math.min(Math.max((first + i + 0.5 - start) / scale, 0), imageLength - 0.5);
    cells[i] = (pixel - gridStart) / step;
  }
  return [first, cells];
}

function paintRows(out, width, parts, stride, table, columns, rows, paint, marked, lines) {
  const above = new Uint32Array(columns.length);
  for (let x = 0; x < columns.length; x++) above[x] = table[parts[rows[0] * stride + columns[x]]];
  for (let y = 0; y < rows.length; y++) {
    const source = rows[y] * stride;
    const target = y * width;
    let before = table[parts[source + columns[0]]];
    for (let x = 0; x < columns.length; x++) {
      const label = table[parts[source + columns[x]]];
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

export function paintLabels(canvas, view, tile, partition, look) {
  const { width, height } = canvas;
  const density = width / view.width;
  const scale = view.scale * density;
  const { left, top, step, columns: stride } = tile.grid;
  const [x, columns] = cellsAlong(width, view.x * density, scale, tile.width, left, step);
  const [y, rows] = cellsAlong(height, view.y * density, scale, tile.height, top, step);
  if (buffer.width !== width || buffer.height !== height) buffer = new ImageData(width, height);
  const marked = new Uint8Array(partition.areas.length + 1);
  if (!look.isolating) for (const label of look.selected) marked[label] = 1;
  const out = new Uint32Array(buffer.data.buffer);
  const paint = paints(partition, look);
  const lines = look.outlines && !look.isolating && new Uint32Array(marked.length).fill(LIGHT_OUTLINE);
  if (lines) partition.colors?.forEach((mean, row) => (lines[row + 1] = outlineOn(mean)));
  paintRows(out, width, tile.parts, stride, partition.table, columns, rows, paint, marked, lines);
  const context = canvas.getContext("2d");
  context.clearRect(0, 0, width, height);
  context.putImageData(buffer, x, y, 0, 0, columns.length, rows.length);
}

export function paintPhoto(canvas, view, { width, height }, photo, grid) {
  const density = canvas.width / view.width;
  const scale = view.scale * density;
  const [x, y] = [view.x * density, view.y * density];
  const context = canvas.getContext("2d");
  context.reset();
  // On whole pixels, as the labels are, so that no rim of photo shows around them.
  const [left, top] = [Math.round(x), Math.round(y)];
  context.rect(left, top, Math.round(x + width * scale) - left, Math.round(y + height * scale) - top);
  context.clip();
  const cell = grid.step * scale;
  context.imageSmoothingEnabled = cell < 4;
  context.drawImage(
    photo,
    x + grid.left * scale,
    y + grid.top * scale,
    grid.columns * cell,
    grid.rows * cell,
  );
}
