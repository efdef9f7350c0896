// The strip under the picture, and the divider between before and after.

import { byId, choose, chosen } from "../shared/dom.js";
import { viewOf } from "./requests.js";
import { emit, on, state } from "./state.js";

const divider = byId("divider");
const KEY_STEPS = { ArrowLeft: -5, ArrowDown: -5, ArrowRight: 5, ArrowUp: 5, Home: -100, End: 100 };
// Regions are told apart by their borders, while the borders of classes are mostly speckle.
const looks = {
  classes: { fill: "mean", opacity: 100, outlines: false },
  regions: { fill: "mean", opacity: 70, outlines: true },
  teach: { fill: "vivid", opacity: 40, outlines: false },
  objects: { fill: "vivid", opacity: 35, outlines: true },
  select: { fill: "none", opacity: 100, outlines: true },
};
let view = "classes";
let isNarrow = false;

export const look = () => ({
  fill: chosen("fill"),
  opacity: byId("opacity").valueAsNumber,
  outlines: byId("outlines").ariaPressed === "true",
});

function toggle(id, panel) {
  const button = byId(id);
  button.addEventListener("click", () => {
    const pressed = button.ariaPressed !== "true";
    button.ariaPressed = pressed;
    if (panel) panel.hidden = !pressed;
    emit("look");
  });
}

function divideAt(percent) {
  divider.ariaValueNow = Math.min(100, Math.max(0, percent)).toFixed(1);
  byId("stage").style.setProperty("--split", `${divider.ariaValueNow}%`);
}

toggle("outlines");
toggle("compare", divider);
toggle("show-planes", byId("planes"));
byId("looks").addEventListener("input", () => emit("look"));

divider.addEventListener("pointerdown", (event) => divider.setPointerCapture(event.pointerId));
divider.addEventListener("pointermove", (event) => {
  if (!divider.hasPointerCapture(event.pointerId)) return;
  const { left, width } = byId("stage").getBoundingClientRect();
  divideAt((100 * (event.clientX - left)) / width);
});
divider.addEventListener("keydown", (event) => {
  if (!(event.key in KEY_STEPS)) return;
  event.preventDefault();
  divideAt(Number(divider.ariaValueNow) + KEY_STEPS[event.key]);
});

// Each view keeps its own look.
on("result", () => {
  looks[view] = look();
  view = viewOf(state.shown.request);
  // The true colours of deep data in a narrow range are all but one.
  if (isNarrow !== state.shown.tile.is_narrow) {
    isNarrow = !isNarrow;
    looks.classes.fill = looks.regions.fill = isNarrow ? "vivid" : "mean";
  }
  choose("fill", looks[view].fill);
  byId("opacity").value = looks[view].opacity;
  byId("outlines").ariaPressed = looks[view].outlines;
});
