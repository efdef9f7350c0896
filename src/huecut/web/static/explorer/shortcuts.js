// Keys that press the page's buttons.

import { byId, isTyping } from "../shared/dom.js";
import { clearSelection, emit, state } from "./state.js";

const PLAIN = {
  i: "isolate", m: "merge", s: "split", x: "exclude",
  o: "outlines", c: "compare", p: "show-planes", e: "export",
  "+": "zoom-in", "=": "zoom-in", "-": "zoom-out", 0: "fit", "[": "previous", "]": "following",
};

addEventListener("keydown", (event) => {
  if (isTyping(event) || !state.shown) return;
  const key = event.key.toLowerCase();
  if (key === "escape") {
    clearSelection();
    return emit("look");
  }
  const withControl = { z: event.shiftKey ? "redo" : "undo", y: "redo" };
  const button = byId((event.ctrlKey || event.metaKey ? withControl : PLAIN)[key]);
  if (!button?.checkVisibility()) return;
  event.preventDefault();
  button.click();
});
