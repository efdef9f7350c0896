// The table of labels, and the edits made from it.

import { byId } from "../shared/dom.js";
import { hex, percent, shareOf, vivid } from "./colors.js";
import { edit } from "./session.js";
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
  name.addEventListener("focus", () => name.select());
  name.addEventListener("change", () => {
    name.value = name.value.trim() || name.defaultValue;
    if (name.value !== name.defaultValue) edit("rename", [label], name.value);
  });
  name.addEventListener("keydown", (event) => {
    if (event.key === "Escape") name.value = name.defaultValue;
    if (event.key === "Escape" || event.key === "Enter") row.firstElementChild.focus();
  });
  return row;
}

// Rows are updated in place, so that a name being typed survives the arrival of the last one.
function showRows() {
  const { recipe, sheet, level } = state.shown;
  const n = Math.min(level.areas.length, MOST_ROWS);
  while (list.children.length > n) list.lastChild.remove();
  while (list.children.length < n) list.append(newRow(list.children.length + 1));
  [...list.children].forEach((row, index) => {
    const [checkbox, swatch, name, figure, meter] = row.children;
    const share = shareOf(level, index + 1);
    checkbox.ariaLabel = `Select ${level.names[index]}, ${percent(share)}`;
    swatch.style.background = swatch.title = hex(level.colors[index]);
    if (name !== document.activeElement || name.value === name.defaultValue) {
      if (name.value !== level.names[index]) name.value = level.names[index];
    }
    name.defaultValue = level.names[index];
    name.disabled = recipe.mode === "regions";
    figure.textContent = percent(share);
    figure.title = `${WHOLE.format(level.areas[index])} pixels`;
    meter.style.width = `calc(${100 * share}% - 3px)`;
  });
  const more = level.areas.length - n;
  const leftOut = 1 - level.total / (sheet.width * sheet.height);
  byId("remainder").textContent =
    (more ? `And ${more} smaller ones. ` : "") +
    (leftOut ? `${percent(leftOut)} is left out; shares are of the rest.` : "");
}

function showSelection({ picked } = {}) {
  const { recipe, level } = state.shown;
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
  const editable = recipe.mode === "classes";
  for (const id of ["merge", "split", "exclude"]) byId(id).hidden = !editable;
  Object.assign(byId("isolate"), { disabled: !selected.size, ariaPressed: state.isolating });
  byId("merge").disabled = selected.size < 2;
  byId("split").disabled = selected.size !== 1;
  byId("exclude").disabled = !selected.size || selected.size === level.areas.length;
  const share = [...selected].reduce((sum, label) => sum + shareOf(level, label), 0);
  const hint = selected.size
    ? `${selected.size} selected, ${percent(share)} in all.`
    : `Click the picture to select${editable ? ", or a name to change it" : " regions"}.`;
  if (byId("hint").textContent !== hint) byId("hint").textContent = hint;
}

byId("isolate").addEventListener("click", () => {
  state.isolating = !state.isolating;
  emit("look");
});
for (const action of ["merge", "split", "exclude"]) {
  byId(action).addEventListener("click", () => edit(action, [...state.selected]));
}

on("result", showRows);
on("history", (outcome) => outcome?.failed && state.shown && showRows());
on("result look", showSelection);
on("pointer", ({ label }) => {
  [...list.children].forEach((row, index) => row.classList.toggle("pointed", index + 1 === label));
});
