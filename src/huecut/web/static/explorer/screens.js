// Which of the page's screens is in sight, and which mode's controls.

import { byId } from "../shared/dom.js";
import { viewOf } from "./requests.js";
import { emit, on, state } from "./state.js";

const toggle = byId("show-overview");
let isUnreadable = false;
let view;

export const isOverview = () => toggle.ariaPressed === "true" && state.images.length > 0;

function showScreen() {
  let screen = isUnreadable || !state.images.length ? "empty" : state.shown && "workspace";
  if (isOverview()) screen = "overview";
  for (const main of document.querySelectorAll("main")) main.hidden = main.id !== screen;
  byId("export").disabled = screen !== "workspace" || !state.shown.partition.areas.length;
}

export function showOverview(shown) {
  toggle.ariaPressed = shown;
  showScreen();
  emit("screen");
}

toggle.addEventListener("click", () => showOverview(!isOverview()));
on("images", showScreen);
on("unreadable", () => {
  isUnreadable = true;
  showScreen();
});
on("result", () => {
  isUnreadable = false;
  const before = view;
  view = viewOf(state.shown.request);
  for (const node of document.querySelectorAll("[data-views]")) {
    node.hidden = !node.dataset.views.split(" ").includes(view);
  }
  showScreen();
  // On a phone, the button that opened a view may lie a screen below that view's top.
  // Its tables are filled first, since they move the page.
  if (before && before !== view) requestAnimationFrame(() => byId("modes").scrollIntoView({ block: "nearest" }));
});
