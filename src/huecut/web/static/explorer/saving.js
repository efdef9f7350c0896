// Keeps the history on the server's disk, and in step with other tabs.

import { byId } from "../shared/dom.js";
import { complain, dismissError, tell } from "../shared/notice.js";
import { getJson, inTime, randomHex, send } from "../shared/server.js";
import { history, setHistory } from "./history.js";
import { emit, on, pause, same, setImages, state } from "./state.js";

const RETRY_MS = 1000;
const SLOW_MS = 5000;
const MOST_KEEPALIVE = 15_000; // Browsers finish only small calls for a page that has gone.
/** What two tabs can both change without spoiling each other's work. */
const INDEPENDENT = new Set(["image", "mode", "click", "stroke"]);

const author = randomHex(8);
const otherTabs = new BroadcastChannel(location.pathname);
const status = byId("saved");
let serial = 0;
let seen = null; // the last revision that this page knows the server to have had
let saved = history;
let kept = 0; // how many leading steps have stayed the same since `saved`
let isSaving = false;
let isKept = true;

const isSaved = () => history.steps === saved.steps && history.applied === saved.applied;

function sharedLength(a, b) {
  const first = a.findIndex((step, index) => !same(step, b[index]));
  return first < 0 ? a.length : first;
}

function showStatus(kind, text) {
  status.dataset.state = isKept ? kind : "failed";
  status.textContent = isKept ? text : "Not kept";
}

async function write() {
  const [sent, revision] = [history, [author, ++serial]];
  const update = { seen, revision, kept, steps: sent.steps.slice(kept), applied: sent.applied };
  const keepalive = JSON.stringify(update).length < MOST_KEEPALIVE;
  await send("PUT", "session", update, { keepalive, ...inTime() });
  if (revision[1] !== serial) return;
  [seen, saved, kept] = [revision, sent, sharedLength(sent.steps, history.steps)];
  otherTabs.postMessage("saved");
}

/** Takes the server's history, and adds this page's unsaved steps to it unless they clash. */
function adopt({ steps, applied, revision, images }) {
  const [theirs, ours] = [steps.slice(0, applied), history.steps.slice(0, history.applied)];
  const shared = sharedLength(ours, theirs);
  const unsaved = ours.slice(Math.max(shared, kept));
  const changed = new Set(theirs.slice(shared).flatMap(Object.keys)).difference(INDEPENDENT);
  const clashes = unsaved.flatMap(Object.keys).some((key) => changed.has(key));
  const { image, mode } = history.choices;
  [seen, saved, kept] = [revision, { steps, applied }, steps.length];
  const hasOtherImages = !state.images.length || !same(images, state.images);
  state.images = images;
  if (clashes || !unsaved.length) setHistory(steps, applied);
  else setHistory([...theirs, ...unsaved.with(-1, { image, mode, ...unsaved.at(-1) })]);
  if (hasOtherImages) emit("images");
  if (clashes) tell("Another tab had changed this too. Its work stands, in place of your last change.");
}

async function save() {
  isSaving = true;
  let hasFailed = false;
  const fail = (error) => {
    hasFailed = true;
    showStatus("failed", "Not saved");
    complain(new Error(`Your last change is not saved yet; keep this page open. ${error.message}`));
  };
  while (!isSaved()) {
    if (!hasFailed) showStatus("saving", "Saving…");
    const timer = setTimeout(fail, SLOW_MS, new Error("The server is slow to answer."));
    try {
      await write().catch(async (error) => {
        if (error.status !== 409) throw error;
        adopt(await getJson("session", inTime()));
      });
    } catch (error) {
      fail(error);
      await pause(RETRY_MS);
    }
    clearTimeout(timer);
  }
  if (hasFailed) dismissError();
  showStatus("saved", "Saved");
  isSaving = false;
}

async function catchUp() {
  if (document.hidden || isSaving) return;
  const before = seen;
  // If the server is down, the next change says so.
  const session = await getJson("session").catch(() => null);
  if (!session || isSaving || seen !== before) return;
  if (same(session.revision, seen)) setImages(session.images);
  else adopt(session);
}

export async function restore({ is_kept }) {
  isKept = is_kept;
  adopt(await getJson("session"));
  showStatus("saved", history.steps.length ? "Saved" : "");
  otherTabs.addEventListener("message", catchUp);
  document.addEventListener("visibilitychange", catchUp);
  addEventListener("focus", catchUp);
}

on("history", () => {
  kept = Math.min(kept, sharedLength(saved.steps, history.steps));
  if (!isSaving && !isSaved()) save();
});
addEventListener("pagehide", () => isSaved() || write().catch(() => {}));
addEventListener("beforeunload", (event) => {
  if (!isSaved() && status.dataset.state === "failed") event.preventDefault();
});
