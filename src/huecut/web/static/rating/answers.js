// A rater's answers: those that the server has stored, and drafts on their way there.
// A draft stays in this browser until it is stored, so a reload or a lost connection drops nothing.

import { getJson, inTime, send } from "../shared/server.js";

export const QUESTIONS = ["better", "left_acceptable", "right_acceptable"];

const isComplete = (answer) => QUESTIONS.every((question) => question in answer);
const same = (a, b) => QUESTIONS.every((question) => a?.[question] === b?.[question]);

export class Answers {
  stored = {};
  #sending = null;

  constructor(key) {
    this.key = key;
    this.slot = `huecut-drafts ${key}`;
  }

  /** By position: { answer, replaces }, where `replaces` lists what the draft may overwrite. */
  get #drafts() {
    return JSON.parse(localStorage.getItem(this.slot)) ?? {};
  }

  #keep(position, draft) {
    localStorage.setItem(this.slot, JSON.stringify({ ...this.#drafts, [position]: draft }));
  }

  /** The position of a complete answer that is not stored yet, if there is one. */
  get unsent() {
    return Object.entries(this.#drafts).find(([, draft]) => isComplete(draft.answer))?.[0];
  }

  get firstOpen() {
    let position = 0;
    while (position in this.stored) position++;
    return position;
  }

  at(position) {
    const draft = this.#drafts[position]?.answer ?? {};
    return isComplete(draft) ? draft : (this.stored[position] ?? draft);
  }

  give(position, answer) {
    // An earlier draft may have been stored although its reply never came.
    const earlier = this.#drafts[position];
    const known = [this.stored[position], earlier?.answer, ...(earlier?.replaces ?? [])];
    const replaces = known.filter(
      (old, i) => old && isComplete(old) && known.findIndex((other) => same(old, other)) === i,
    );
    this.#keep(position, { answer, replaces });
  }

  async refresh() {
    const before = this.stored;
    const rater = await getJson(`raters/${this.key}`, inTime());
    this.name = rater.name;
    if (this.stored === before) this.stored = rater.answers; // Otherwise the reply is out of date.
  }

  /** Sends every complete draft. Resolves to true if one gave way to an answer from elsewhere. */
  save() {
    return (this.#sending ??= this.#sendDrafts().finally(() => (this.#sending = null)));
  }

  async #sendDrafts() {
    let gaveWay = false;
    for (let position; (position = this.unsent); ) {
      const { answer, replaces } = this.#drafts[position];
      const path = `raters/${this.key}/${position}`;
      try {
        await send("PUT", path, { ...answer, replaces }, { keepalive: true, ...inTime() });
        this.stored = { ...this.stored, [position]: answer };
        if (same(answer, this.#drafts[position]?.answer)) this.#keep(position, undefined);
      } catch (error) {
        if (error.status !== 409) throw new Error(`Not saved yet; trying again. ${error.message}`);
        this.#keep(position, undefined);
        gaveWay = true;
      }
    }
    return gaveWay;
  }
}
