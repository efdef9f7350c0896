// A sheet is a window of the image as leaves, with a table from leaf to label for each level.
// Holding every level of the slider at once is what lets it move without asking the server.

import { request, send } from "../shared/request.js";

/** Everything in a recipe but the number of labels. */
export const family = (recipe) => JSON.stringify({ ...recipe, count: null });

export class Sheet {
  /** With `ladder`, it has all the slider's levels; without a `window`, the whole image. */
  static async fetch(recipe, { ladder = false, window = {} } = {}) {
    const response = await send("POST", "sheet", { recipe, ladder, window });
    return new Sheet(family(recipe), ladder, await response.arrayBuffer());
  }

  constructor(family, ladder, buffer) {
    const headerSize = new DataView(buffer).getUint32(0, true);
    const header = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, headerSize)));
    Object.assign(this, { family, ladder }, header);
    const Leaves = { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array }[header.leaf_bytes];
    let offset = 4 + headerSize;
    this.leaves = new Leaves(buffer, offset, this.window.columns * this.window.rows);
    offset += Math.ceil(this.leaves.byteLength / 4) * 4;
    for (const level of this.levels) {
      level.table = new Uint32Array(buffer, offset, header.n_leaves);
      level.total = level.areas.reduce((sum, area) => sum + area, 0);
      offset += level.table.byteLength;
    }
  }

  levelFor(recipe) {
    if (family(recipe) !== this.family) return undefined;
    return this.levels.find((level) => level.count === recipe.count);
  }

  covers(box) {
    const { left, top, columns, rows, step } = this.window;
    const [right, bottom] = [left + columns * step, top + rows * step];
    return left <= box.left && top <= box.top && right >= box.right && bottom >= box.bottom;
  }

  leafAt(x, y) {
    const { left, top, columns, step } = this.window;
    return this.leaves[Math.floor((y - top) / step) * columns + Math.floor((x - left) / step)];
  }
}

export async function fetchPhoto(image, window = {}) {
  const response = await request(`images/${image}/photo?${new URLSearchParams(window)}`);
  return createImageBitmap(await response.blob());
}
