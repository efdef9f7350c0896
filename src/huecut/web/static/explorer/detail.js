// A large image first arrives reduced. This fetches the part in sight at the zoom's resolution.

import { complain } from "../shared/notice.js";
import { Sheet, fetchPhoto } from "./sheet.js";
import { state } from "./state.js";

const SETTLE_MS = 200;
let detail = null;
let timer;
let fetching = false;

/** The sharpest sheet at hand for the view, with its level and photo. */
export function sharpest(view) {
  const level = detail?.sheet.levelFor(state.shown.recipe);
  return level && detail.sheet.covers(view.visible) ? { ...detail, level } : state.shown;
}

/** Once the view has settled, fetches a sharper sheet if it needs one, then calls `redraw`. */
export function sharpen(view, density, redraw) {
  clearTimeout(timer);
  timer = setTimeout(async () => {
    const step = Math.max(1, Math.round(1 / (view.scale * density)));
    if (fetching || step >= sharpest(view).sheet.window.step) return;
    const { left, top, right, bottom } = view.visible;
    const [columns, rows] = [Math.ceil((right - left) / step), Math.ceil((bottom - top) / step)];
    const window = { left, top, columns, rows, step };
    const { recipe } = state.shown;
    const ladder = Boolean(state.ladder?.levelFor(recipe));
    fetching = true;
    try {
      const parts = [Sheet.fetch(recipe, { ladder, window }), fetchPhoto(recipe.image, window)];
      const [sheet, photo] = await Promise.all(parts);
      detail = { sheet, photo };
      redraw();
    } catch (error) {
      complain(error);
    }
    fetching = false;
  }, SETTLE_MS);
}
