// Changes to the colour classes: finding them anew, and editing them.

import { tell } from "../shared/notice.js";
import { randomHex } from "../shared/server.js";
import { change, wanted } from "./history.js";
import { numbering, renumbers, requestFor, unedited } from "./requests.js";

export function refit(changes, options) {
  const { colors } = wanted();
  change({ colors: { ...unedited(colors), ...changes } }, options);
  if (colors.edits.length) tell("These are new classes, without your edits. Undo brings those back.");
}

/** The same classes, held fixed for every image and for later runs. */
export const pinned = ({ image, colors }) => ({
  ...colors,
  fitted_on: colors.fitted_on ?? image,
  fit_id: colors.fit_id ?? randomHex(8),
});

/** `labels` are those of `seen`, the request that was on screen. Others may have followed it. */
export function edit(seen, action, labels, name = null) {
  const now = { ...requestFor(wanted()), colors: pinned(wanted()), objects: null };
  const { edits } = now.colors;
  const isSeen = (length) =>
    numbering({ ...now, colors: { ...now.colors, edits: edits.slice(0, length) } }) === numbering(seen);
  // A new name moves no label, so it can go in ahead of the edits that have moved them since.
  const added = { action, labels, name };
  const places = renumbers(added) ? [edits.length] : [...Array(edits.length + 1).keys()];
  const place = places.findLast(isSeen);
  if (place === undefined) return tell("The classes have changed since. Please do that again.");
  change({ colors: { ...now.colors, edits: edits.toSpliced(place, 0, added) } });
}
