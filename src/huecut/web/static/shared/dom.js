// Finding and making elements. Strings always become text nodes, never markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const radios = (name) => [...document.getElementsByName(name)];

export const chosen = (name) => radios(name).find((radio) => radio.checked)?.value;

export function choose(name, value) {
  for (const radio of radios(name)) radio.checked = radio.value === value;
}

/** Whether a key press belongs to a field or a dialog rather than to the page's shortcuts. */
export const isTyping = (event) =>
  event.target.matches("input[type=text], input[type=number], select") ||
  document.querySelector("dialog[open]") !== null;

/** For a node that reads pointer events itself: no menu, and no fling, which would swallow the next tap. */
export function claimGestures(node) {
  for (const type of ["contextmenu", "touchmove"]) {
    node.addEventListener(type, (event) => event.cancelable && event.preventDefault(), { passive: false });
  }
}

for (const button of document.querySelectorAll("dialog .close")) {
  button.addEventListener("click", () => button.closest("dialog").close());
}
