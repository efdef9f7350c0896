// The name, share and colour of the label under the pointer.

import { byId } from "../shared/dom.js";
import { hex, nameOf, percent, shareOf } from "./colors.js";
import { on, state } from "./state.js";

const GAP = 16;
const tip = byId("tip");
const [swatch, title, figures] = tip.children;

on("pointer", ({ label, place, size }) => {
  const { request, partition } = state.shown;
  const isBusy = !byId("ring").hidden || (request.objects && !label);
  tip.hidden = label === null || !partition.colors || isBusy;
  if (tip.hidden) return;
  const color = label ? hex(partition.colors[label - 1]) : "transparent";
  swatch.style.background = color;
  title.textContent = label ? nameOf(partition, label) : "Left out";
  const amount = request.objects ? `${partition.areas[label - 1]} pixels` : percent(shareOf(partition, label));
  figures.textContent = label ? `${amount} · ${color}` : "Not counted";
  const beside = (at, length, room) => (at + GAP + length > room ? at - GAP - length : at + GAP);
  const x = beside(place[0], tip.offsetWidth, size.width);
  const y = beside(place[1], tip.offsetHeight, size.height);
  tip.style.translate = `${Math.max(0, x)}px ${Math.max(0, y)}px`;
});
