// One message at a time, over the page.

import { byId } from "./dom.js";

const box = byId("notice");
let timer;

export function dismiss() {
  clearTimeout(timer);
  box.togglePopover(false);
}

export const dismissError = () => box.className === "error" && dismiss();

function show(text, isError) {
  dismiss();
  box.className = isError ? "error" : "";
  box.togglePopover(true);
  box.textContent = text;
}

export function tell(text) {
  show(text, false);
  timer = setTimeout(dismiss, 4000);
}

/** Errors stay until they are clicked away or something succeeds. */
export const complain = (error) => show(error.message, true);

export async function copy(node) {
  getSelection().selectAllChildren(node);
  try {
    await navigator.clipboard.writeText(node.textContent);
    tell("Copied.");
  } catch {
    // Browsers keep the clipboard from plain-HTTP pages on other machines.
    tell("Selected: press Ctrl+C to copy.");
  }
}

box.addEventListener("click", dismiss);
