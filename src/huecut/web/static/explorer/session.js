// The recipe that the user has asked for, its history, and fetching what shows it.
// A recipe says everything about a result, so undo is a stack of recipes.

import { complain, dismiss, tell } from "../shared/notice.js";
import { Sheet, family, fetchPhoto } from "./sheet.js";
import { clearSelection, emit, state, working } from "./state.js";

const UNEDITED = { fitted_on: null, edits: [] };
const SAVED = `huecut-recipe ${location.pathname}`;

let history = {
  past: [],
  now: { image: 0, mode: "classes", method: "auto", space: null, count: null, ...UNEDITED },
  future: [],
};
let shownHistory = history;
let fetching = false;
let ladderAsked = null;

export const wanted = () => history.now;
export const canUndo = () => history.past.length > 0;
export const canRedo = () => history.future.length > 0;
export const savedRecipe = () => JSON.parse(sessionStorage.getItem(SAVED));

/** Equal for recipes whose labels mean the same classes, in whichever image. */
const numbering = ({ image, fitted_on, edits, ...rest }) =>
  JSON.stringify([rest, fitted_on ?? image, edits.filter((edit) => edit.action !== "rename")]);

/** With `replace`, the change joins the last one as a single step to undo. */
export function change(changes, { replace = false } = {}) {
  const past = replace || !state.shown ? history.past : [...history.past, history.now];
  go({ past, now: { ...history.now, ...changes }, future: [] });
}

/** A change that finds classes anew. */
export function refit(changes, options) {
  const hadEdits = history.now.edits.length > 0;
  change({ ...changes, ...UNEDITED }, options);
  if (hadEdits) tell("These are new labels, without your edits. Undo brings those back.");
}

export function edit(action, labels, name = null) {
  const { now } = history;
  // Labels read off the screen mean nothing to a result that is still on its way.
  if (numbering(now) !== numbering(state.shown.recipe)) return;
  change({ fitted_on: now.fitted_on ?? now.image, edits: [...now.edits, { action, labels, name }] });
}

export function undo() {
  const { past, now, future } = history;
  if (canUndo()) go({ past: past.slice(0, -1), now: past.at(-1), future: [now, ...future] });
}

export function redo() {
  const { past, now, future } = history;
  if (canRedo()) go({ past: [...past, now], now: future[0], future: future.slice(1) });
}

function go(next) {
  history = next;
  dismiss();
  if (state.ladder?.levelFor(next.now) && state.shown.recipe.image === next.now.image) {
    show(next, state.ladder, state.shown.photo);
  } else if (!fetching) working(catchUp());
  emit("history");
}

/** One request at a time, always for the latest wish: a dragged slider queues nothing. */
async function catchUp() {
  fetching = true;
  do {
    const asked = history;
    const { image } = asked.now;
    try {
      const photo = state.shown?.recipe.image === image ? state.shown.photo : fetchPhoto(image);
      const parts = await Promise.all([Sheet.fetch(asked.now), photo]);
      if (history !== shownHistory) show(asked, ...parts);
    } catch (error) {
      if (history !== asked) continue;
      history = shownHistory;
      complain(error);
      emit("history", { failed: asked.now });
    }
  } while (history !== shownHistory);
  fetching = false;
}

function show(entry, sheet, photo) {
  const recipe = entry.now;
  if (state.shown && numbering(state.shown.recipe) !== numbering(recipe)) clearSelection();
  shownHistory = entry;
  state.shown = { recipe, sheet, level: sheet.levelFor(recipe), photo };
  sessionStorage.setItem(SAVED, JSON.stringify(recipe));
  fetchLadder({ ...recipe, count: null, ...UNEDITED });
  emit("result");
}

async function fetchLadder(recipe) {
  const asked = family(recipe);
  if (ladderAsked === asked) return;
  ladderAsked = asked;
  state.ladder = null;
  // Someone leafing through a folder should not wait behind the sliders of images they passed.
  await new Promise((resolve) => setTimeout(resolve, 150));
  if (ladderAsked !== asked) return;
  // Without a ladder the slider still works, by asking the server, which reports what is wrong.
  const ladder = await Sheet.fetch(recipe, { ladder: true }).catch(() => null);
  if (ladderAsked !== asked) return;
  state.ladder = ladder;
  emit("ladder");
}

addEventListener("beforeunload", (event) => {
  // Closing the tab is the one way to lose edits.
  if (history.now.edits.length > 0) event.preventDefault();
});
