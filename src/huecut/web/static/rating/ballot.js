// The three questions, and the keys that answer them.

import { byId, choose, chosen, isTyping, radios } from "../shared/dom.js";
import { QUESTIONS } from "./answers.js";
import { magnify } from "./pictures.js";

const WORDING = {
  better: "Which is better?",
  left_acceptable: "Is A acceptable?",
  right_acceptable: "Is B acceptable?",
};
const SCROLLS = { ArrowUp: -40, ArrowDown: 40 };

/** The questions answered so far, as the server takes them. */
export function readBallot() {
  const value = (question) => (question === "better" ? chosen(question) : chosen(question) === "true");
  return Object.fromEntries(QUESTIONS.filter(chosen).map((question) => [question, value(question)]));
}

export const openQuestions = () =>
  QUESTIONS.filter((question) => !chosen(question)).map((question) => WORDING[question]);

export function fillBallot(answer) {
  for (const question of QUESTIONS) choose(question, String(answer[question]));
}

/** Hands the keys back to the page: Enter then means Next, and arrows change no answer. */
export const releaseFocus = () => document.activeElement.blur();

function nextLook() {
  const looks = radios("look");
  looks[(looks.findIndex((look) => look.checked) + 1) % looks.length].click();
}

addEventListener("click", (event) => {
  const byPointer = event.detail > 0;
  if (byPointer && !byId("trial").hidden && !isTyping(event)) releaseFocus();
});

addEventListener("keydown", (event) => {
  if (byId("trial").hidden || isTyping(event)) return;
  if (event.key in SCROLLS && event.target.type === "radio") {
    event.preventDefault();
    return scrollBy(0, SCROLLS[event.key]);
  }
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.key === "Enter" && event.target.matches("button")) return;
  // By position for digits, which need Shift on some layouts.
  const key = (event.code.match(/^Digit(\d)$/)?.[1] ?? event.key).toLowerCase();
  const control = [...document.querySelectorAll("[aria-keyshortcuts]")].find(
    (node) => node.ariaKeyShortcuts.toLowerCase() === key,
  );
  if (control) {
    event.preventDefault();
    releaseFocus();
    control.click();
  } else if (key === "v") nextLook();
  else if (key === "z") magnify(true);
});
addEventListener("keyup", (event) => event.key.toLowerCase() === "z" && magnify(false));
