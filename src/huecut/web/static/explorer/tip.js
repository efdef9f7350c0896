// The name, share and colour of the label under the pointer.

import { byId } from "../shared/dom.js";
import { hex, nameOf, percent, shareOf } from "./colors.js";
import { on, state } from "./state.js";

const GAP = 16;
const tip = byId("tip");
const [swatch, title, figures] = tip.children;

on("pointer", ({ label, place, size }) => {
  tip.hidden = label === null || !state.shown.partition.colors;
  if (tip.hidden) return;
  const { partition } = state.shown;
  const color = label ? hex(partition.colors[label - 1]) : "transparent";
  swatch.style.background = color;
  title.textContent = label ? nameOf(partition, label) : "Left out";
  figures.textContent = label ? `${percent(shareOf(partition, label))} · ${color}` : "Not counted";
  const beside = (at, length, room) => (at + GAP + length > room ? at - GAP - length : at + GAP);
  const x = beside(place[0], tip.offsetWidth, size.width);
  const y = beside(place[1], tip.offsetHeight, size.height);
  tip.style.translate = `${Math.max(0, x)}px ${Math.max(0, y)}px`;
});
