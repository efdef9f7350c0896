// What the page shows, and who is told when it changes.

export const state = {
  images: [],
  /** The result on screen: { recipe, sheet, level, photo }. */
  shown: null,
  /** The slider's sheet for the shown image and method, once it has arrived. */
  ladder: null,
  selected: new Set(),
  isolating: false,
  /** The label whose row is under the pointer, or 0. */
  highlighted: 0,
};

const listeners = { result: [], ladder: [], look: [], history: [], pointer: [] };

export function on(events, listener) {
  for (const event of events.split(" ")) listeners[event].push(listener);
}

export function emit(event, detail) {
  for (const listener of listeners[event]) listener(detail);
}

export function toggleSelected(label) {
  if (!state.selected.delete(label)) state.selected.add(label);
  state.isolating &&= state.selected.size > 0;
  emit("look", { picked: label });
}

export function clearSelection() {
  state.selected.clear();
  state.isolating = false;
  state.highlighted = 0;
}

let jobs = 0;

/** Shows that the page is working until `promise` settles. */
export async function working(promise) {
  document.body.ariaBusy = ++jobs > 0;
  try {
    return await promise;
  } finally {
    document.body.ariaBusy = --jobs > 0;
  }
}
