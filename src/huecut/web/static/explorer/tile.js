// A label tile is part of the image on a grid, with a table from part to label for each partition.
// Holding every stop of the slider at once is what lets it move without asking the server.

import { call, send } from "../shared/server.js";
import { stopOf, withoutStop } from "./requests.js";
import { same } from "./state.js";

export class LabelTile {
  /** `options` are those of the route; without a `grid`, the tile is of the whole image. */
  static async fetch(request, options = {}) {
    const response = await send("POST", "tile", { request, ...options });
    return new LabelTile(request, await response.arrayBuffer());
  }

  constructor(request, buffer) {
    const headerSize = new DataView(buffer).getUint32(0, true);
    const header = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, headerSize)));
    Object.assign(this, { family: withoutStop(request) }, header);
    const Parts = { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array }[header.part_bytes];
    let offset = 4 + headerSize;
    this.parts = new Parts(buffer, offset, this.grid.columns * this.grid.rows);
    offset += Math.ceil(this.parts.byteLength / 4) * 4;
    for (const partition of this.partitions) {
      partition.table = new Uint32Array(buffer, offset, header.n_parts);
      partition.total = partition.areas.reduce((sum, area) => sum + area, 0);
      offset += partition.table.byteLength;
    }
  }

  partitionFor(request) {
    if (!same(withoutStop(request), this.family)) return undefined;
    return this.partitions.find((partition) => partition.stop === stopOf(request));
  }

  covers(box) {
    const { left, top, columns, rows, step } = this.grid;
    const [right, bottom] = [left + columns * step, top + rows * step];
    return left <= box.left && top <= box.top && right >= box.right && bottom >= box.bottom;
  }

  partAt(x, y) {
    const { left, top, columns, step } = this.grid;
    return this.parts[Math.floor((y - top) / step) * columns + Math.floor((x - left) / step)];
  }
}

export async function fetchPhoto(image, grid = {}) {
  const response = await call(`images/${image}/photo?${new URLSearchParams(grid)}`);
  return createImageBitmap(await response.blob());
}
