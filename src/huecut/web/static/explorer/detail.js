// A large image first arrives reduced. This fetches the part in sight at the zoom's resolution.

import { complain } from "../shared/notice.js";
import { same, state } from "./state.js";
import { LabelTile, fetchPhoto } from "./tile.js";

const SETTLE_MS = 200;
let detail = null;
let timer;
let isFetching = false;

/** The sharpest labels and photo at hand for the view: { tile, partition, photo, photoGrid }. */
export function sharpest(view) {
  const { shown } = state;
  const coarse = { ...shown, photoGrid: shown.tile.grid };
  if (detail?.image !== shown.request.image || !detail.tile.covers(view.visible)) return coarse;
  const sharp = { photo: detail.photo, photoGrid: detail.tile.grid };
  const partition = detail.tile.partitionFor(shown.request);
  return { ...coarse, ...sharp, ...(partition && { tile: detail.tile, partition }) };
}

/** Once the view has settled, fetches a sharper tile if it needs one, then calls `redraw`. */
export function sharpen(view, density, redraw) {
  clearTimeout(timer);
  timer = setTimeout(async () => {
    const step = Math.max(1, Math.round(1 / (view.scale * density)));
    const { request, problem } = state.shown;
    if (isFetching || problem || state.shown.tile.is_preview || step >= sharpest(view).tile.grid.step) return;
    const { left, top, right, bottom } = view.visible;
    const [columns, rows] = [Math.ceil((right - left) / step), Math.ceil((bottom - top) / step)];
    const grid = { left, top, columns, rows, step };
    const all_stops = Boolean(state.allStops?.partitionFor(request));
    const { image } = request;
    const isAtHand = detail?.image === image && same(detail.tile.grid, grid);
    isFetching = true;
    try {
      const [tile, photo] = await Promise.all([
        LabelTile.fetch(request, { all_stops, grid }),
        isAtHand ? detail.photo : fetchPhoto(image, grid),
      ]);
      detail = { image, tile, photo };
      redraw();
    } catch (error) {
      complain(error);
    }
    isFetching = false;
  }, SETTLE_MS);
}
