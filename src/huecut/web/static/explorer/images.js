// Choosing an image: from the list, the file picker, a drop or the clipboard.

import { byId, element } from "../shared/dom.js";
import { complain } from "../shared/notice.js";
import { call } from "../shared/server.js";
import { change, wanted } from "./history.js";
import { showOverview } from "./screens.js";
import { imageWith, on, setImages, state, working } from "./state.js";

const [select, picker] = ["image", "file"].map(byId);
let maxUpload;

export function offerImages({ max_upload }) {
  maxUpload = max_upload;
  byId("limit").textContent = maxUpload / 1e6;
}

function showList() {
  const options = document.createDocumentFragment();
  for (const { id, name } of state.images) options.append(element("option", { value: id }, name));
  select.replaceChildren(options);
  byId("image-nav").hidden = !state.images.length;
}

function showChoice() {
  const { image } = wanted();
  select.value = image;
  byId("previous").disabled = select.selectedIndex === 0;
  byId("following").disabled = select.selectedIndex === state.images.length - 1;
  document.title = image ? `${imageWith(image).name} · huecut` : "huecut";
}

// Settings and edited classes carry over, but not a number of regions, which the image may not have.
function goTo(image) {
  change(wanted().n_regions ? { image, n_regions: null } : { image });
  showOverview(false);
}

const stepBy = (offset) => goTo(state.images[select.selectedIndex + offset].id);

async function upload(file) {
  if (file.size > maxUpload) {
    throw new Error(
      `${file.name} is over the limit of ${maxUpload / 1e6} MB. Name it on the command line instead.`,
    );
  }
  const path = `images?${new URLSearchParams({ name: file.name })}`;
  const { image, images } = await (await call(path, { method: "POST", body: file })).json();
  setImages(images);
  return image;
}

/** Opens the first of the files that can be read, and reports the others that cannot. */
async function open(files) {
  const added = [];
  const problems = [];
  for (const file of files) {
    await upload(file).then(
      (image) => added.push(image),
      (error) => problems.push(error.message),
    );
  }
  if (added.length) goTo(added[0]);
  if (problems.length) complain(new Error(problems.join(" · ")));
}

select.addEventListener("change", () => goTo(select.value));
byId("previous").addEventListener("click", () => stepBy(-1));
byId("following").addEventListener("click", () => stepBy(1));
for (const button of document.querySelectorAll(".open")) {
  button.addEventListener("click", () => picker.click());
}
picker.addEventListener("change", () => {
  working(open([...picker.files]));
  picker.value = "";
});
addEventListener("paste", (event) => working(open([...event.clipboardData.files])));
addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  document.body.classList.remove("dropping");
  working(open([...event.dataTransfer.files]));
});

on("images", showList);
on("images history", showChoice);
