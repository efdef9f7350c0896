// The table of labels, and the edits made from it.

import { byId } from "../shared/dom.js";
import { hex, nameOf, percent, shareOf, vivid } from "./colors.js";
import { edit } from "./edits.js";
import { numbering } from "./requests.js";
import { emit, on, state, toggleSelected } from "./state.js";

const MOST_ROWS = 64;
const WHOLE = new Intl.NumberFormat("en-GB");
const list = byId("rows");

function highlight(label) {
  state.highlighted = label;
  emit("look");
}

function newRow(label) {
  const row = byId("row").content.firstElementChild.cloneNode(true);
  const [, swatch, name, , meter] = row.children;
  name.ariaLabel = `Name of label ${label}`;
  meter.style.background = hex(vivid(label));
  row.addEventListener("click", (event) => event.target !== name && toggleSelected(label));
  swatch.addEventListener("pointerenter", () => highlight(label));
  swatch.addEventListener("pointerleave", () => highlight(0));
  let seen; // what was on screen when typing began, as labels may move before it ends
  name.addEventListener("focus", () => name.select());
  name.addEventListener("input", () => (seen ??= state.shown.request));
  name.addEventListener("blur", () => {
    seen = undefined;
    name.value = name.defaultValue;
  });
  name.addEventListener("change", () => {
    const typed = name.value.trim();
    if (!typed || typed === name.defaultValue) return;
    edit(seen, "rename", [label], typed);
    if (numbering(seen) === numbering(state.shown.request)) name.defaultValue = typed;
  });
  name.addEventListener("keydown", (event) => {
    if (event.key === "Escape") name.value = name.defaultValue;
    if (event.key === "Escape" || event.key === "Enter") row.firstElementChild.focus();
  });
  return row;
}

// Rows are updated in place, so that a name being typed survives the arrival of the last one.
function showRows() {
  const { request, tile, partition } = state.shown;
  const n = list.hidden ? 0 : Math.min(partition.areas.length, MOST_ROWS);
  while (list.children.length > n) list.lastChild.remove();
  while (list.children.length < n) list.append(newRow(list.children.length + 1));
  [...list.children].forEach((row, index) => {
    const [checkbox, swatch, name, figure, meter] = row.children;
    const share = shareOf(partition, index + 1);
    const text = nameOf(partition, index + 1);
    checkbox.ariaLabel = `Select ${text}, ${percent(share)}`;
    swatch.style.background = swatch.title = hex(partition.colors[index]);
    if (name !== document.activeElement || name.value === name.defaultValue) {
      if (name.value !== text) name.value = text;
    }
    name.defaultValue = text;
    name.disabled = request.mode === "regions";
    figure.textContent = percent(share);
    figure.title = `${WHOLE.format(partition.areas[index])} pixels`;
    meter.style.width = `calc(${100 * share}% - 3px)`;
  });
  const more = partition.areas.length - n;
  const leftOut = n && 1 - partition.total / (tile.width * tile.height);
  byId("remainder").textContent =
    (more ? `And ${more} smaller ones. ` : "") +
    (leftOut ? `${percent(leftOut)} is left out; shares are of the rest.` : "");
}

function showSelection({ picked } = {}) {
  const { request, partition } = state.shown;
  const { selected } = state;
  [...list.children].forEach((row, index) => {
    row.firstElementChild.checked = selected.has(index + 1);
  });
  // Only the list scrolls: on a narrow page the picture must stay under the finger.
  const row = list.children[picked - 1];
  if (row) {
    const [box, within] = [row, list].map((node) => node.getBoundingClientRect());
    list.scrollTop += Math.min(0, box.top - within.top) + Math.max(0, box.bottom - within.bottom);
  }
  const editable = request.mode === "classes";
  Object.assign(byId("isolate"), { disabled: !selected.size, ariaPressed: state.isolating });
  byId("merge").disabled = selected.size < 2;
  byId("show-objects").disabled = !selected.size;
  byId("split").disabled = selected.size !== 1;
  byId("exclude").disabled = !selected.size || selected.size === partition.areas.length;
  const share = [...selected].reduce((sum, label) => sum + shareOf(partition, label), 0);
  const hint = selected.size
    ? `${selected.size} selected, ${percent(share)} in all.`
    : `Click the picture to select${editable ? " a class, or a name to change it" : " regions"}.`;
  if (byId("hint").textContent !== hint) byId("hint").textContent = hint;
}

byId("isolate").addEventListener("click", () => {
  state.isolating = !state.isolating;
  emit("look");
});
for (const action of ["merge", "split", "exclude"]) {
  byId(action).addEventListener("click", () => edit(state.shown.request, action, [...state.selected]));
}

on("result", showRows);
on("result look", showSelection);
on("pointer", ({ label }) => {
  [...list.children].forEach((row, index) => row.classList.toggle("pointed", index + 1 === label));
});
