// The controls that choose a result: what to find, by which method, and how many.

import { byId, choose, element, radios } from "../shared/dom.js";
import { driftFigure, hasDrifted, remedy } from "./drift.js";
import { refit } from "./edits.js";
import { canRedo, canUndo, change, redo, undo, wanted } from "./history.js";
import { ALL_IMAGES } from "./requests.js";
import { imageWith, on, state } from "./state.js";

const TITLES = {
  auto: "Automatic", hcpc: "HCPC", hc: "Hill climbing", epch: "EPCH", revbh: "REVBH",
  svc: "Support vector", meanshift: "Mean shift",
  hsvvv: "HSVrVgVb", hsv: "HSV", lab: "Lab", luv: "Luv", rgb: "RGB",
};
const [method, space, slider, count] = ["method", "space", "slider", "count"].map(byId);
let sliding = false;

const isAutomatic = ({ mode, colors, n_regions }) =>
  mode === "regions" ? n_regions === null : colors.count === null && colors.edits.length === 0;

const ask = (count, options) =>
  wanted().mode === "regions" ? change({ n_regions: count }, options) : refit({ count }, options);

export function offerSettings({ methods, spaces }) {
  const option = (value) => element("option", { value }, TITLES[value] ?? value);
  method.append(...methods.map(option));
  space.append(element("option", { value: "" }, "Method's own"), ...spaces.map(option));
}

function showChoices() {
  const { mode, colors } = wanted();
  choose("mode", mode);
  method.value = colors.method;
  space.value = colors.space ?? "";
  byId("automatic").ariaPressed = isAutomatic(wanted());
  byId("undo").disabled = !canUndo();
  byId("redo").disabled = !canRedo();
}

function showAmount() {
  const { request, tile, partition } = state.shown;
  const n = partition.areas.length;
  byId("count-label").textContent = `Number of ${request.mode}`;
  Object.assign(count, { max: tile.most, value: n });
  slider.max = Math.max(0, tile.stops.length - 1);
  slider.disabled = count.disabled = !tile.stops.length;
  slider.ariaValueText = `${n} ${request.mode}`;
  if (!sliding) slider.value = tile.stops.findLastIndex((stop) => stop <= n);
}

function showNotes() {
  const { request, tile, partition, problem } = state.shown;
  const fittedOn = (!request.objects && request.colors?.fitted_on) || request.image;
  const borrowed = byId("borrowed");
  borrowed.hidden = fittedOn === request.image;
  if (!borrowed.hidden) {
    const source = imageWith(fittedOn)?.name ?? "an image that has gone";
    borrowed.firstChild.textContent =
      (fittedOn === ALL_IMAGES ? "These classes are of all the images. " : `These are your classes from ${source}. `) +
      (problem ? "" : `${driftFigure(partition)}. ${hasDrifted(partition) ? remedy("classes") : ""}`);
  }
  Object.assign(byId("problem"), { hidden: !problem, textContent: problem ?? "" });
  Object.assign(byId("notes"), { hidden: !tile.notes.length, textContent: tile.notes.join(" ") });
}

for (const radio of radios("mode")) {
  radio.addEventListener("change", () => change({ mode: radio.value, objects: null }));
}
method.addEventListener("change", () => refit({ method: method.value }));
space.addEventListener("change", () => refit({ space: space.value || null }));
count.addEventListener("change", () => {
  if (count.value && count.reportValidity()) ask(count.valueAsNumber);
});
slider.addEventListener("input", () => {
  const replace = sliding;
  sliding = true;
  ask(state.shown.tile.stops[slider.value], { replace });
});
for (const type of ["change", "pointerup", "blur"]) {
  slider.addEventListener(type, () => (sliding = false));
}
byId("automatic").addEventListener("click", () => isAutomatic(wanted()) || ask(null));
byId("own-classes").addEventListener("click", () => refit({ fitted_on: null }));
byId("undo").addEventListener("click", undo);
byId("redo").addEventListener("click", redo);

on("history", showChoices);
on("result", showAmount);
on("result", showNotes);
on("stops result", () => (slider.dataset.instant = state.allStops !== null));
