// What the page shows, and who is told when it changes.

export const state = {
  /** Each is { id, name, is_upload }. */
  images: [],
  /** The result on screen: { request, tile, partition, photo }, and a `problem` if it has no labels. */
  shown: null,
  /** The tile with every stop of the slider, for the shown image and method, once it has arrived. */
  allStops: null,
  selected: new Set(),
  isolating: false,
  /** The label whose row is under the pointer, or 0. */
  highlighted: 0,
};

export const imageWith = (id) => state.images.find((image) => image.id === id);

const listeners = {
  images: [], history: [], result: [], unreadable: [], stops: [], look: [], pointer: [], screen: [],
};

export function on(events, listener) {
  for (const event of events.split(" ")) listeners[event].push(listener);
}

export function emit(event, detail) {
  for (const listener of listeners[event]) listener(detail);
}

export function setImages(images) {
  if (same(images, state.images)) return;
  state.images = images;
  emit("images");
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

export const same = (a, b) => a === b || JSON.stringify(a) === JSON.stringify(b);

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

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
