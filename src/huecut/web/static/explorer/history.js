// All that the user has chosen, as a list of steps. Undo only changes how many of them hold.
// requests.py defines a step.

import { dismiss } from "../shared/notice.js";
import { UNEDITED } from "./requests.js";
import { emit, imageWith, on, state } from "./state.js";

export const UNTAUGHT = {
  classes: [1, 2].map((id) => ({ id, name: `class ${id}` })),
  base: null,
  n_base: 0,
  light: "varying",
};
const INITIAL = {
  image: null,
  mode: "classes",
  colors: { method: "auto", space: null, count: null, ...UNEDITED },
  n_regions: null,
  clicks: [],
  teaching: UNTAUGHT,
  strokes: [],
  objects: null,
};

/** Replaced whole at each change. `choices` is what the first `applied` of `steps` add up to. */
export let history = { steps: [], applied: 0, choices: INITIAL };

export const wanted = () => history.choices;
export const canUndo = () => history.applied > 0;
export const canRedo = () => history.applied < history.steps.length;

export function setHistory(steps, applied = steps.length) {
  const choices = { ...INITIAL };
  for (const { click, stroke, ...given } of steps.slice(0, applied)) {
    Object.assign(choices, given);
    if (click) choices.clicks = [...choices.clicks, click];
    if (stroke) choices.strokes = [...choices.strokes, stroke];
  }
  if (!imageWith(choices.image)) choices.image = state.images[0]?.id ?? null;
  history = { steps, applied, choices };
  emit("history");
}

/** With `replace`, the step takes the place of the last one. */
export function change(step, { replace = false } = {}) {
  dismiss();
  setHistory([...history.steps.slice(0, history.applied - replace), step]);
}

function move(by) {
  dismiss();
  setHistory(history.steps, history.applied + by);
}

export const undo = () => canUndo() && move(-1);
export const redo = () => canRedo() && move(1);

on("images", () => setHistory(history.steps, history.applied));
