// The export dialog: downloads for this image, and the command for a whole folder.

import { byId, choose, chosen, element, radios } from "../shared/dom.js";
import { complain, copy, dismissError } from "../shared/notice.js";
import { send } from "../shared/server.js";
import { nameOf } from "./colors.js";
import { on, state, working } from "./state.js";

const WORDING = {
  colors: ["Mean colours", "a picture to look at"],
  borders: ["Borders on photo", "a picture to look at"],
  csv: ["Table as CSV", "for spreadsheets"],
  png: ["Label image", "1, 2, 3…: looks black"],
  tiff: ["Label TIFF", "1, 2, 3…: for Fiji or GIS"],
  masks: ["A mask for each", "white on black, zipped"],
  json: ["Table as JSON", "for programs"],
  svg: ["Vector drawing", "SVG"],
  qupath: ["QuPath outlines", "GeoJSON in pixels"],
  qgis: ["QGIS outlines", "GeoJSON on the map"],
  palette: ["Palette picture", "PNG"],
  css: ["Palette as CSS", "for web pages"],
  gpl: ["Palette for GIMP", "and Inkscape"],
};
const OBJECT_WORDING = { borders: ["Numbered outlines", "a picture to look at"] };
const [dialog, folder, command] = ["exports", "folder", "command"].map(byId);
let offer;
let latest;
let words = "";
let lastSecond = 0;

export const offerExports = (given) => (offer = given);

async function download(path) {
  try {
    const asked = { request: state.shown.request, labels: [...state.selected] };
    const response = await working(send("POST", path, asked));
    const href = URL.createObjectURL(await response.blob());
    const name = decodeURIComponent(response.headers.get("File-Name"));
    element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    dismissError();
  } catch (error) {
    complain(error);
  }
}

function formatButton(format, suffix, ofObjects) {
  const [title, use] = (ofObjects && OBJECT_WORDING[format]) || WORDING[format] || [format, ""];
  const button = element("button", { title: suffix }, title, element("small", {}, use));
  button.dataset.download = `exports/${format}`;
  return button;
}

/** The commands refuse to write over earlier results, so each copy names a new folder. */
function showWithNewOutput() {
  lastSecond = Math.max(lastSecond + 1, Math.floor(Date.now() / 1000));
  const local = new Date(1000 * (lastSecond - 60 * new Date().getTimezoneOffset()));
  const stamp = local.toISOString().slice(0, 19).replaceAll(/[-:]/g, "").replace("T", "-");
  command.textContent = `${words} -o huecut-results-${stamp}`;
}

async function showCommand() {
  const shared = chosen("sharing") === "shared";
  const asked = (latest = { request: state.shown.request, folder: folder.value, shared });
  byId("needs-model").hidden = !shared;
  byId("copy-command").disabled = true;
  try {
    const reply = await (await send("POST", "command", asked)).json();
    if (asked !== latest) return;
    words = reply.command;
    showWithNewOutput();
    byId("copy-command").disabled = false;
  } catch (error) {
    complain(error);
  }
}

function fillFolder() {
  const { request, tile } = state.shown;
  // Only a model can carry edits, or classes found in a reduced copy, to the command.
  const needsModel = request.mode !== "regions" && (request.colors?.fitted_on !== null || tile.is_reduced);
  radios("sharing")[0].disabled = needsModel;
  choose("sharing", needsModel ? "shared" : "own");
  const uploads = state.images.filter((image) => image.is_upload).length;
  const hasOpened = uploads < state.images.length;
  // Browsers do not tell where an upload came from.
  if (!hasOpened) folder.value ||= "photos";
  folder.placeholder = hasOpened ? `the images that you opened${uploads ? ", without uploads" : ""}` : "";
  command.textContent = "";
  showCommand();
}

function fill() {
  const { request, tile, partition } = state.shown;
  const isSelect = request.mode === "select";
  byId("export-selected").hidden = !(isSelect || state.selected.size);
  const names = [...state.selected].map((label) => nameOf(partition, label)).join(", ");
  byId("selected-title").textContent = isSelect ? "The selection" : `Only what is selected: ${names}`;
  for (const button of byId("export-selected").querySelectorAll("button")) button.disabled = !partition.total;
  if (isSelect) return;
  const suffixes = request.objects ? offer.object_formats : offer.formats;
  const formats = new Set([...Object.keys(WORDING), ...Object.keys(suffixes)])
    .values()
    .filter((format) => format in suffixes && (format !== "qgis" || tile.is_georeferenced));
  byId("formats-title").textContent = request.objects ? "All the objects in this image" : "This whole image";
  byId("formats").replaceChildren(...formats.map((format) => formatButton(format, suffixes[format], request.objects)));
  fillFolder();
}

byId("export").addEventListener("click", () => {
  fill();
  dialog.showModal();
});
on("result", () => dialog.open && fill());
dialog.addEventListener("close", dismissError);
addEventListener("click", ({ target }) => {
  const path = target.closest("[data-download]:enabled")?.dataset.download;
  if (path) download(path);
});
byId("sharing").addEventListener("change", showCommand);
folder.addEventListener("input", showCommand);
byId("copy-command").addEventListener("click", () => {
  showWithNewOutput();
  copy(command);
});
