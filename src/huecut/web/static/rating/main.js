// A rater's way through the study: welcome, trials, thanks.

import { byId } from "../shared/dom.js";
import { complain, copy, dismissError, tell } from "../shared/notice.js";
import { getJson, inTime, send } from "../shared/server.js";
import { Answers } from "./answers.js";
import { fillBallot, openQuestions, readBallot, releaseFocus } from "./ballot.js";
import { forget, isKey, newKey, ownLink, remember, rememberedKey } from "./identity.js";
import { loadTrial, showTrial } from "./pictures.js";

const SLOW_MS = 4000;
const RETRY_MS = 3000;

let answers;
let nTrials;
let position = 0;
let isReviewing = false; // whether the trial on screen had been answered when it was opened
let busy = false;
let retry;

function showScreen(name) {
  for (const screen of document.querySelectorAll("main")) screen.hidden = screen.id !== name;
  byId("standing").hidden = name !== "trial";
}

function showStanding() {
  if (byId("trial").hidden) return;
  const open = openQuestions();
  const isSaved = !answers.unsent;
  byId("back").disabled = busy || position === 0;
  byId("next").ariaDisabled = busy || open.length > 0;
  byId("skip").hidden = !isReviewing;
  byId("skip").textContent = answers.firstOpen === nTrials ? "Finish" : "Skip ahead";
  Object.assign(byId("progress"), { max: nTrials, value: Object.keys(answers.stored).length });
  byId("status").textContent = open.length
    ? `To answer: ${open.join(" ")}`
    : isSaved ? "Saved." : "Saving…";
  byId("paused-title").textContent = isSaved
    ? "Your answers so far are saved"
    : "Your last answer is not saved yet";
}

/** Reports a wait that grows long, and a failure. Either message goes once the server answers. */
async function reporting(promise) {
  const slow = new Error("The server is slow to answer. Still trying; keep this page open.");
  const timer = setTimeout(complain, SLOW_MS, slow);
  try {
    await promise;
    dismissError();
  } catch (error) {
    complain(error);
  }
  clearTimeout(timer);
  showStanding();
}

/** Runs one step at a time, so that a double click skips no trial. */
async function step(action) {
  if (busy) return;
  busy = true;
  showStanding();
  await reporting(action().finally(() => (busy = false)));
}

async function goTo(at) {
  if (at === nTrials) return showScreen("done");
  showTrial(await loadTrial(`raters/${answers.key}/${at}`));
  position = at;
  isReviewing = at in answers.stored;
  fillBallot(answers.at(at));
  byId("position").textContent = `${at + 1} of ${nTrials}`;
  showScreen("trial");
  // A failure to fetch ahead is reported if it recurs when that trial is due.
  if (at + 1 < nTrials) loadTrial(`raters/${answers.key}/${at + 1}`).catch(() => {});
}

async function save() {
  clearTimeout(retry);
  const gaveWay = await answers.save().catch((error) => {
    retry = setTimeout(() => reporting(save()), RETRY_MS);
    throw error;
  });
  if (!gaveWay) return;
  await step(catchUp);
  tell("You had answered that one in another tab or browser, and that answer stands.");
}

/** Takes in what the rater has answered in another tab or browser. */
async function catchUp() {
  const wasOpen = !(position in answers.stored || answers.unsent);
  await answers.refresh();
  if (wasOpen && position in answers.stored) await goTo(answers.firstOpen);
  else fillBallot(answers.at(position));
}

async function goOn(isSkipping) {
  await save();
  await answers.refresh();
  await goTo(isReviewing && !isSkipping ? position + 1 : answers.firstOpen);
}

async function resume() {
  await answers.refresh();
  remember(answers.key);
  byId("rater").textContent = answers.name;
  byId("thanks").textContent = `Thank you, ${answers.name}`;
  byId("own-link").textContent = ownLink(answers.key);
  await goOn(true);
}

async function join() {
  remember(answers.key);
  await send("PUT", `raters/${answers.key}`, { name: byId("name").value }, inTime());
  await resume();
}

async function start() {
  const study = await getJson("study");
  nTrials = study.n_trials;
  document.title = byId("title").textContent = study.title;
  byId("n-trials").textContent = nTrials;
  const linked = location.hash.slice(1);
  answers = new Answers(linked || rememberedKey());
  try {
    if (isKey(answers.key)) return await resume();
  } catch (error) {
    if (error.status !== 404) throw error;
  }
  if (linked) return showScreen("wrong-link");
  answers = new Answers(newKey());
  showScreen("welcome");
  byId("name").focus();
}

byId("join").addEventListener("submit", (event) => {
  event.preventDefault();
  step(join);
});
byId("trial").addEventListener("change", (event) => {
  if (!event.target.closest(".answer")) return;
  answers.give(position, readBallot());
  showStanding();
  reporting(save());
});
byId("next").addEventListener("click", () => openQuestions().length || step(() => goOn(false)));
byId("skip").addEventListener("click", () => step(() => goOn(true)));
byId("back").addEventListener("click", () => step(() => goTo(position - 1)));
byId("review").addEventListener("click", () => step(() => goTo(0)));
byId("pause").addEventListener("click", () => byId("paused").showModal());
byId("paused").addEventListener("close", releaseFocus);
byId("copy-link").addEventListener("click", () => copy(byId("own-link")));
for (const button of document.querySelectorAll(".leave")) {
  button.addEventListener("click", () => step(() => save().then(forget).then(() => location.reload())));
}
document.addEventListener("visibilitychange", () => {
  if (!document.hidden && !byId("trial").hidden) step(catchUp);
});
step(start);
