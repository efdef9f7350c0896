// A rater's way through the study: welcome, trials, thanks.

import { byId } from "../shared/dom.js";
import { complain, copy, dismiss } from "../shared/notice.js";
import { getJson, send } from "../shared/request.js";
import { fillBallot, readBallot } from "./ballot.js";
import { forget, newKey, ownLink, remember, rememberedKey } from "./identity.js";
import { loadTrial, showTrial } from "./pictures.js";

let key = rememberedKey() ?? newKey();
let nTrials;
let answers;
let position = 0;
let busy = false;

function showScreen(name) {
  for (const screen of document.querySelectorAll("main")) screen.hidden = screen.id !== name;
  byId("standing").hidden = name !== "trial";
}

function enableButtons() {
  byId("back").disabled = busy || position === 0;
  byId("next").disabled = busy || !readBallot();
}

/** Runs one step at a time, so that a double click can neither vote twice nor skip a trial. */
async function step(action) {
  if (busy) return;
  busy = true;
  enableButtons();
  try {
    await action();
    dismiss();
  } catch (error) {
    complain(error);
  }
  busy = false;
  enableButtons();
}

function firstUnanswered() {
  let at = 0;
  while (at in answers) at++;
  return at;
}

async function goTo(at) {
  if (at === nTrials) return showScreen("done");
  showTrial(await loadTrial(`raters/${key}/${at}`));
  position = at;
  fillBallot(answers[at]);
  Object.assign(byId("progress"), { max: nTrials, value: Object.keys(answers).length });
  byId("position").textContent = `${at + 1} of ${nTrials}`;
  showScreen("trial");
  // A failure to fetch ahead is reported if it recurs when that trial is due.
  if (at + 1 < nTrials) loadTrial(`raters/${key}/${at + 1}`).catch(() => {});
}

async function vote() {
  const answer = readBallot();
  try {
    await send("PUT", `raters/${key}/${position}`, answer);
  } catch (error) {
    throw new Error(`Not saved yet: press Next to try again. ${error.message}`);
  }
  answers[position] = answer;
  await goTo(position + 1);
}

function resume(rater) {
  answers = rater.answers;
  byId("rater").textContent = rater.name;
  byId("thanks").textContent = `Thank you, ${rater.name}`;
  byId("own-link").textContent = ownLink(key);
  return goTo(firstUnanswered());
}

async function join() {
  remember(key);
  const response = await send("PUT", `raters/${key}`, { name: byId("name").value });
  await resume(await response.json());
}

async function start() {
  const study = await getJson("study");
  nTrials = study.n_trials;
  document.title = byId("title").textContent = study.title;
  byId("n-trials").textContent = nTrials;
  try {
    if (rememberedKey()) return await resume(await getJson(`raters/${key}`));
  } catch (error) {
    if (error.status !== 404) throw error;
    key = newKey();
  }
  showScreen("welcome");
  byId("name").focus();
}

byId("join").addEventListener("submit", (event) => {
  event.preventDefault();
  step(join);
});
byId("trial").addEventListener("change", enableButtons);
byId("next").addEventListener("click", () => step(vote));
byId("back").addEventListener("click", () => step(() => goTo(position - 1)));
byId("review").addEventListener("click", () => step(() => goTo(0)));
byId("pause").addEventListener("click", () => byId("paused").showModal());
byId("copy-link").addEventListener("click", () => copy(byId("own-link")));
for (const button of document.querySelectorAll(".leave")) {
  button.addEventListener("click", () => {
    forget();
    location.reload();
  });
}
step(start);
