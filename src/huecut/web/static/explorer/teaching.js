// The classes that the user paints, and where teaching starts from.

import { byId, choose, chosen } from "../shared/dom.js";
import { complain } from "../shared/notice.js";
import { send } from "../shared/server.js";
import { hex, percent, shareOf, vivid } from "./colors.js";
import { pinned } from "./edits.js";
import { UNTAUGHT, change, wanted } from "./history.js";
import { emit, on, state, working } from "./state.js";

const MOST_CLASSES = 64;
const list = byId("brushes");

const teach = (changes) => change({ teaching: { ...wanted().teaching, ...changes } });

export const brushClass = () => wanted().teaching.classes.find(({ id }) => `${id}` === chosen("brush-class"));

function rename(row, field) {
  const { classes } = wanted().teaching;
  const name = field.value.trim();
  if (!name || name === classes[row].name) return;
  if (classes.some((other) => other.name === name)) {
    return complain(new Error(`Another class is already named “${name}”.`));
  }
  teach({ classes: classes.with(row, { ...classes[row], name }) });
}

function newRow(row) {
  const node = byId("brush-row").content.firstElementChild.cloneNode(true);
  const [radio, name, , remove] = node.children;
  radio.style.background = hex(vivid(row + 1));
  node.addEventListener("click", ({ target }) => {
    if (remove.contains(target)) return;
    radio.checked = true;
    choose("tool", "brush");
  });
  name.ariaLabel = `Name of class ${row + 1}`;
  name.addEventListener("focus", () => name.select());
  name.addEventListener("change", () => rename(row, name));
  name.addEventListener("blur", () => (name.value = name.defaultValue));
  name.addEventListener("keydown", ({ key }) => {
    if (key === "Escape") name.value = name.defaultValue;
    if (key === "Escape" || key === "Enter") radio.focus();
  });
  remove.addEventListener("click", () => teach({ classes: wanted().teaching.classes.toSpliced(row, 1) }));
  return node;
}

function showClasses() {
  const { teaching, strokes } = wanted();
  const { classes, base } = teaching;
  while (list.children.length > classes.length) list.lastChild.remove();
  while (list.children.length < classes.length) list.append(newRow(list.children.length));
  classes.forEach(({ id, name }, row) => {
    const [radio, field, , remove] = list.children[row].children;
    Object.assign(radio, { value: id, ariaLabel: `Paint ${name}` });
    if (field.defaultValue !== name) field.value = field.defaultValue = name;
    Object.assign(remove, { ariaLabel: `Remove ${name}`, disabled: classes.length <= 2 || id <= teaching.n_base });
  });
  if (!brushClass()) choose("brush-class", `${classes[0].id}`);
  byId("add-class").disabled = classes.length >= MOST_CLASSES;
  byId("from-colors").hidden = Boolean(base) || strokes.length > 0;
  byId("start-over").hidden = !byId("from-colors").hidden;
  byId("steady").checked = teaching.light === "steady";
}

function showShares() {
  const { request, tile, partition } = state.shown;
  if (request.mode !== "teach" || request.objects) return;
  [...list.children].forEach((row, index) => {
    const isTaught = partition.is_taught?.[index];
    row.children[2].textContent = isTaught ? percent(shareOf(partition, index + 1)) : "";
  });
  list.classList.toggle("preview", tile.is_preview);
  byId("taught-objects").disabled = !partition.total;
  byId("teach-hint").textContent = partition.total
    ? "Paint over what is wrong, on this image or any other."
    : "Pick a class and paint a few strokes on it. Then do the same for another.";
}

byId("add-class").addEventListener("click", () => {
  const { teaching, strokes } = wanted();
  const { classes } = teaching;
  // Never the id of a removed class, whose strokes would come back.
  const id = 1 + Math.max(...classes.map((each) => each.id), ...new Set(strokes.map((each) => each.class_id)));
  let number = classes.length + 1;
  while (classes.some(({ name }) => name === `class ${number}`)) number++;
  teach({ classes: [...classes, { id, name: `class ${number}` }] });
  list.lastChild.click();
  list.lastChild.children[1].focus();
});
byId("from-colors").addEventListener("click", async () => {
  const colors = pinned(wanted());
  try {
    const reply = await working(send("POST", "figures", { image: wanted().image, colors }));
    const classes = (await reply.json()).names.map((name, row) => ({ id: row + 1, name }));
    const n_base = classes.length;
    if (n_base < 2) classes.push({ id: 2, name: classes[0].name === "class 2" ? "class 3" : "class 2" });
    teach({ base: colors, n_base, classes });
  } catch (error) {
    complain(error);
  }
});
byId("start-over").addEventListener("click", () => change({ teaching: UNTAUGHT, strokes: [] }));
byId("steady").addEventListener("change", ({ target }) => teach({ light: target.checked ? "steady" : "varying" }));
byId("show-strokes").addEventListener("change", () => emit("look"));

on("history", showClasses);
on("result", showShares);
