// Fetching the result that the user's choices ask for.

import { complain, dismissError } from "../shared/notice.js";
import { history, setHistory, wanted } from "./history.js";
import { ALL_IMAGES, numbering, requestFor, unedited, withoutStop } from "./requests.js";
import { clearSelection, emit, on, pause, same, state, working } from "./state.js";
import { LabelTile, fetchPhoto } from "./tile.js";

const RETRY_MS = 1000;
const REFINE_MS = 600;
/** A step that changes only these is taken back if the server refuses it. */
const REFUSABLE = new Set(["colors", "n_regions", "click"]);

let settled = history; // the last history whose outcome was shown
let answered = null; // the last request whose outcome was shown
let isFetching = false;
let isRefining = false;
let stopsAsked = null;

function show(asked, request, tile, photo, problem) {
  if (state.shown && numbering(state.shown.request) !== numbering(request)) clearSelection();
  [settled, answered] = [asked, request];
  const partition = problem ? tile.partitions[0] : tile.partitionFor(request);
  state.shown = { request, tile, partition, photo, problem };
  if (tile.stops.length) fetchAllStops(request);
  if (tile.is_preview && !isRefining) refine();
  emit("result");
}

/** Replaces a preview by the result at full size, once the user has paused. */
async function refine() {
  isRefining = true;
  while (state.shown.tile.is_preview) {
    const { shown } = state;
    await pause(REFINE_MS);
    if (shown !== state.shown || isFetching) continue;
    try {
      const tile = await working(LabelTile.fetch(shown.request));
      if (shown !== state.shown) continue;
      state.shown = { ...shown, tile, partition: tile.partitions[0] };
      emit("result");
    } catch (error) {
      if (!error.status || shown !== state.shown) continue;
      complain(error);
      break;
    }
  }
  isRefining = false;
}

/** Whether what is wanted is on screen, or could be put there without the server. */
function showAtOnce() {
  const request = requestFor(wanted());
  if (!request.image || same(request, answered)) settled = history;
  else if (state.allStops?.partitionFor(request) && state.shown.request.image === request.image) {
    show(history, request, state.allStops, state.shown.photo);
  }
  return settled === history;
}

async function fetchAndShow(asked, problem) {
  const request = requestFor(asked.choices);
  const { image } = request;
  const photo = state.shown?.request.image === image ? state.shown.photo : fetchPhoto(image);
  const tile = LabelTile.fetch(problem ? { image, mode: "photo" } : request, { may_preview: true });
  const parts = await Promise.all([tile, photo]);
  if (history !== settled) show(asked, request, ...parts, problem);
}

async function recover(asked, error) {
  const step = asked.steps[asked.applied - 1];
  const isNew = state.shown && step && !settled.steps.includes(step);
  if (isNew && REFUSABLE.isSupersetOf(new Set(Object.keys(step)))) {
    answered = null; // Controls show the refused value until a result resets them.
    setHistory(asked.steps.slice(0, asked.applied - 1));
    return complain(error);
  }
  try {
    await fetchAndShow(asked, error.message);
  } catch {
    [settled, answered] = [asked, null];
    complain(error);
    emit("unreadable");
  }
}

/** One call at a time, always for the latest wish: a dragged slider queues nothing. */
async function catchUp() {
  isFetching = true;
  let wasDown = false;
  while (!showAtOnce()) {
    const asked = history;
    try {
      await fetchAndShow(asked);
      if (wasDown) dismissError();
    } catch (error) {
      if (!error.status) {
        if (!wasDown) complain(error);
        wasDown = true;
        await pause(RETRY_MS);
      } else if (history === asked) await recover(asked, error);
    }
  }
  isFetching = false;
}

async function fetchAllStops(shown) {
  const request = withoutStop(shown.colors ? { ...shown, colors: unedited(shown.colors) } : shown);
  const asked = JSON.stringify(request);
  if (stopsAsked === asked) return;
  stopsAsked = asked;
  state.allStops = null;
  // Someone leafing through a folder should not wait behind the sliders of images they passed.
  await pause(150);
  if (stopsAsked !== asked) return;
  // Without this tile the slider still works, by asking the server, which reports what is wrong.
  const tile = await LabelTile.fetch(request, { all_stops: true }).catch(() => null);
  if (stopsAsked !== asked) return;
  state.allStops = tile;
  emit("stops");
}

// Classes of all the images change with them.
on("images", () => {
  if (wanted().colors.fitted_on !== ALL_IMAGES) return;
  answered = stopsAsked = state.allStops = null;
  settled = { ...settled };
});
on("history images", () => showAtOnce() || isFetching || working(catchUp()));
