// The strip under the picture, and the divider between before and after.

import { byId } from "../shared/dom.js";
import { emit, on, state } from "./state.js";

const divider = byId("divider");
const KEY_STEPS = { ArrowLeft: -5, ArrowDown: -5, ArrowRight: 5, ArrowUp: 5, Home: -100, End: 100 };
let mode = "classes";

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

// Regions are told apart by their borders, while the borders of classes are mostly speckle.
on("result", () => {
  if (state.shown.recipe.mode === mode) return;
  mode = state.shown.recipe.mode;
  byId("outlines").ariaPressed = mode === "regions";
  byId("opacity").value = mode === "regions" ? 70 : 100;
});
