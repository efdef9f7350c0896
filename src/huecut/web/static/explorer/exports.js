// The export dialog: downloads for this image, and the command for a whole folder.

import { byId, choose, chosen, element, radios } from "../shared/dom.js";
import { complain, copy } from "../shared/notice.js";
import { send } from "../shared/request.js";
import { on, state, working } from "./state.js";

const TITLES = {
  png: "Label image", tiff: "Label TIFF", masks: "A mask for each", colors: "Mean colours",
  borders: "Borders on photo", csv: "Table as CSV", json: "Table as JSON", palette: "Palette picture",
  css: "Palette as CSS", gpl: "Palette for GIMP", qupath: "QuPath outlines", qgis: "QGIS outlines",
  svg: "Vector drawing",
};
const [dialog, folder, command] = ["exports", "folder", "command"].map(byId);
let folderEdited = false;
let latest;

async function download(path) {
  try {
    const response = await working(send("POST", path, state.shown.recipe));
    const href = URL.createObjectURL(await response.blob());
    const name = decodeURIComponent(response.headers.get("File-Name"));
    element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    complain(error);
  }
}

export function offerExports({ formats }) {
  for (const [format, suffix] of Object.entries(formats)) {
    const button = element("button", {}, TITLES[format] ?? format, element("small", {}, suffix));
    button.addEventListener("click", () => download(`exports/${format}`));
    byId("formats").append(button);
  }
}

async function showCommand() {
  const shared = chosen("sharing") === "shared";
  const asked = (latest = { recipe: state.shown.recipe, folder: folder.value, shared });
  byId("needs-model").hidden = !shared;
  byId("copy-command").disabled = true;
  try {
    const reply = await (await send("POST", "command", asked)).json();
    if (asked !== latest) return;
    command.textContent = reply.command;
    byId("copy-command").disabled = false;
  } catch (error) {
    complain(error);
  }
}

function fill() {
  const { recipe, sheet } = state.shown;
  const isClasses = recipe.mode === "classes";
  // Only a model can carry edits, or classes found in a reduced copy, to the command.
  const needsModel = isClasses && (recipe.fitted_on !== null || sheet.reduced);
  byId("sharing").hidden = byId("download-model").hidden = !isClasses;
  radios("sharing")[0].disabled = needsModel;
  choose("sharing", needsModel ? "shared" : "own");
  if (!folderEdited) folder.value = state.images[recipe.image].folder;
  command.textContent = "";
  showCommand();
}

byId("export").addEventListener("click", () => {
  fill();
  dialog.showModal();
});
on("result", () => dialog.open && fill());
byId("sharing").addEventListener("change", showCommand);
folder.addEventListener("input", () => {
  folderEdited = true;
  showCommand();
});
byId("download-model").addEventListener("click", () => download("model"));
byId("copy-command").addEventListener("click", () => copy(command));
