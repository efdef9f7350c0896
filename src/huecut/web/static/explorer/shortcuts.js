// Keys that press the page's buttons.

import { byId, radios } from "../shared/dom.js";
import { clearSelection, emit, state } from "./state.js";

const PLAIN = {
  i: "isolate", m: "merge", s: "split", x: "exclude",
  o: "outlines", c: "compare", p: "show-planes", e: "export", g: "show-overview",
  n: "show-objects", b: "brush", r: "eraser", h: "move",
  "+": "zoom-in", "=": "zoom-in", "-": "zoom-out", 0: "fit", "[": "previous", "]": "following",
};

/** A field keeps the keys that it has a use for. A list has no use for letters. */
function isForField({ target, key }, withControl) {
  if (target.type === "number") return !withControl && /^\d$/.test(key);
  return target.type === "text" && (!withControl || target.value !== target.defaultValue);
}

addEventListener("keydown", (event) => {
  const withControl = event.ctrlKey || event.metaKey;
  if (document.querySelector("dialog[open]") || isForField(event, withControl)) return;
  const key = event.key.toLowerCase();
  if (key === "escape" && state.shown) {
    clearSelection();
    return emit("look");
  }
  const named = byId((withControl ? { z: event.shiftKey ? "redo" : "undo", y: "redo" } : PLAIN)[key]);
  const button = named ?? (!withControl && /^[1-9]$/.test(key) ? radios("brush-class")[key - 1] : null);
  // A letter would jump to another method, and so find new classes.
  if (event.target.matches("#methods select") && /^\p{L}$/u.test(key) && !withControl) event.preventDefault();
  if (!button?.checkVisibility()) return;
  event.preventDefault();
  if (event.target.type === "number") event.target.blur();
  button.click();
});
