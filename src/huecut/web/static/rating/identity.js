// Who is rating: a random key, kept in this browser and carried by the rater's own link.

import { randomHex } from "../shared/server.js";

const SLOT = `huecut-rater ${location.pathname}`;

export const isKey = (text) => /^[0-9a-f]{32}$/.test(text);

export const rememberedKey = () => localStorage.getItem(SLOT);

export function remember(key) {
  localStorage.setItem(SLOT, key);
  // A rater who passes on the address bar must pass on the study, not their own votes.
  history.replaceState(null, "", location.pathname);
}

export const forget = () => localStorage.removeItem(SLOT);

export const ownLink = (key) => `${location.origin}${location.pathname}#${key}`;

export const newKey = () => randomHex(16);

// Pasting an own link over the open page changes only the fragment.
addEventListener("hashchange", () => location.reload());
