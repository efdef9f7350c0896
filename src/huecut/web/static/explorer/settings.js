// The controls that choose a result: what to find, by which method, and how many.

import { byId, choose, element, radios } from "../shared/dom.js";
import { percent } from "./colors.js";
import { canRedo, canUndo, redo, refit, undo, wanted } from "./session.js";
import { on, state } from "./state.js";

const TITLES = {
  auto: "Automatic", hcpc: "HCPC", hc: "Hill climbing", epch: "EPCH", revbh: "REVBH",
  svc: "Support vector", meanshift: "Mean shift",
  hsvvv: "HSVrVgVb", hsv: "HSV", lab: "Lab", luv: "Luv", rgb: "RGB",
};
const [method, space, slider, count] = ["method", "space", "slider", "count"].map(byId);
let sliding = false;

const isAutomatic = (recipe) => recipe.count === null && recipe.edits.length === 0;

export function offerSettings({ methods, spaces }) {
  const option = (value) => element("option", { value }, TITLES[value] ?? value);
  method.append(...methods.map(option));
  space.append(element("option", { value: "" }, "Method's own"), ...spaces.map(option));
}

function showChoices() {
  const recipe = wanted();
  choose("mode", recipe.mode);
  method.value = recipe.method;
  space.value = recipe.space ?? "";
  byId("automatic").ariaPressed = isAutomatic(recipe);
  byId("undo").disabled = !canUndo();
  byId("redo").disabled = !canRedo();
  if (state.shown) showAmount();
}

function showAmount() {
  const { recipe, sheet, level } = state.shown;
  const n = level.areas.length;
  byId("methods").hidden = recipe.mode === "regions";
  byId("count-label").textContent = `Number of ${recipe.mode}`;
  Object.assign(count, { max: sheet.most, value: n });
  slider.max = sheet.stops.length - 1;
  slider.ariaValueText = `${n} ${recipe.mode}`;
  if (!sliding) slider.value = sheet.stops.findLastIndex((stop) => stop <= n);
}

function showNotes() {
  const { recipe, sheet, level } = state.shown;
  const borrowed = byId("borrowed");
  borrowed.hidden = (recipe.fitted_on ?? recipe.image) === recipe.image;
  if (!borrowed.hidden) {
    borrowed.firstChild.textContent =
      `These are your classes from ${state.images[recipe.fitted_on].name}. ` +
      `${percent(level.far_share)} of this image is far from all of them.`;
  }
  Object.assign(byId("notes"), { hidden: !sheet.notes.length, textContent: sheet.notes.join(" ") });
}

for (const radio of radios("mode")) {
  radio.addEventListener("change", () => refit({ mode: radio.value, count: null }));
}
method.addEventListener("change", () => refit({ method: method.value }));
space.addEventListener("change", () => refit({ space: space.value || null }));
count.addEventListener("change", () => {
  if (count.value && count.reportValidity()) refit({ count: count.valueAsNumber });
});
slider.addEventListener("input", () => {
  const replace = sliding;
  sliding = true;
  refit({ count: state.shown.sheet.stops[slider.value] }, { replace });
});
for (const type of ["change", "pointerup", "blur"]) {
  slider.addEventListener(type, () => (sliding = false));
}
byId("automatic").addEventListener("click", () => isAutomatic(wanted()) || refit({ count: null }));
byId("own-classes").addEventListener("click", () => refit({}));
byId("undo").addEventListener("click", undo);
byId("redo").addEventListener("click", redo);

on("history result", showChoices);
on("result", showNotes);
on("ladder result", () => (slider.dataset.instant = state.ladder !== null));
