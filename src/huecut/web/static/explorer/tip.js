// The name, share and colour of the label under the pointer.

import { byId } from "../shared/dom.js";
import { hex, percent, shareOf } from "./colors.js";
import { on, state } from "./state.js";

const GAP = 16;
const tip = byId("tip");
const [swatch, title, figures] = tip.children;

on("pointer", ({ label, place, size }) => {
  tip.hidden = label === null;
  if (tip.hidden) return;
  const { level } = state.shown;
  const color = label ? hex(level.colors[label - 1]) : "transparent";
  swatch.style.background = color;
  title.textContent = label ? level.names[label - 1] : "Left out";
  figures.textContent = label ? `${percent(shareOf(level, label))} · ${color}` : "Not counted";
  const beside = (at, length, room) => (at + GAP + length > room ? at - GAP - length : at + GAP);
  const x = beside(place[0], tip.offsetWidth, size.width);
  const y = beside(place[1], tip.offsetHeight, size.height);
  tip.style.translate = `${Math.max(0, x)}px ${Math.max(0, y)}px`;
});
