// The three questions, and the keys that answer them.

import { byId, choose, chosen, isTyping, radios } from "../shared/dom.js";
import { magnify } from "./pictures.js";

const QUESTIONS = ["better", "left_acceptable", "right_acceptable"];

/** The answer as the server takes it, or null while a question is open. */
export function readBallot() {
  const [better, left, right] = QUESTIONS.map(chosen);
  if (!(better && left && right)) return null;
  return { better, left_acceptable: left === "true", right_acceptable: right === "true" };
}

export function fillBallot(answer = {}) {
  for (const question of QUESTIONS) choose(question, String(answer[question]));
}

function nextLook() {
  const looks = radios("look");
  looks[(looks.findIndex((look) => look.checked) + 1) % looks.length].click();
}

addEventListener("keydown", (event) => {
  if (byId("trial").hidden || isTyping(event) || event.repeat) return;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Enter" && event.target.matches("button")) return;
  // By position for digits, which need Shift on some layouts.
  const key = (event.code.match(/^Digit(\d)$/)?.[1] ?? event.key).toLowerCase();
  const control = [...document.querySelectorAll("[aria-keyshortcuts]")].find(
    (node) => node.ariaKeyShortcuts.toLowerCase() === key,
  );
  if (control) {
    event.preventDefault();
    if (control.type === "radio") control.focus({ preventScroll: true });
    control.click();
  } else if (key === "v") nextLook();
  else if (key === "z") magnify(true);
});
