// From the user's choices to the request for a result, and what two requests have in common.

import { imageWith } from "./state.js";

export const ALL_IMAGES = "all";
export const UNEDITED = { fitted_on: null, fit_id: null, edits: [] };

/** The same way of finding classes, in each image by itself unless it was in all together. */
export const unedited = (colors) => ({
  ...colors,
  ...UNEDITED,
  fitted_on: colors.fitted_on === ALL_IMAGES ? ALL_IMAGES : null,
});

/** Which controls and which look suit a request. */
export const viewOf = (request) => (request.objects ? "objects" : request.mode);

/** Only what the mode uses, so that equal results have equal requests. */
export function requestFor({ image, mode, colors, n_regions, clicks, teaching, strokes, objects }) {
  const used = {
    classes: { colors, objects },
    teach: { teaching, strokes: strokes.filter((stroke) => imageWith(stroke.image)), objects },
    regions: { n_regions },
    select: { clicks: clicks.filter((click) => click.image === image) },
  };
  return { image, mode, ...used[mode] };
}

/** The number of labels that a request asks for, or null. */
export const stopOf = (request) => (request.objects ? null : (request.colors?.count ?? request.n_regions ?? null));

export function withoutStop(request) {
  if (request.objects) return request;
  if (request.colors) return { ...request, colors: { ...request.colors, count: null } };
  return request.n_regions ? { ...request, n_regions: null } : request;
}

export const renumbers = (edit) => edit.action !== "rename";

/** Equal for requests whose labels mean the same things, in whichever image. */
export function numbering({ image, mode, colors, n_regions, objects }) {
  if (!colors || objects) return JSON.stringify([image, mode, n_regions, objects]);
  const { method, space, count, fitted_on, edits } = colors;
  return JSON.stringify([fitted_on ?? image, method, space, count, edits.filter(renumbers)]);
}
