// Choosing an image: from the list, the file picker, a drop or the clipboard.

import { byId, element } from "../shared/dom.js";
import { complain } from "../shared/notice.js";
import { request } from "../shared/request.js";
import { change, wanted } from "./session.js";
import { on, state, working } from "./state.js";

const [select, picker] = ["image", "file"].map(byId);
let maxUpload;

function list(images) {
  state.images = images;
  const options = document.createDocumentFragment();
  images.forEach(({ name }, value) => options.append(element("option", { value }, name)));
  select.replaceChildren(options);
  byId("library").hidden = !images.length;
}

export function offerImages({ images, max_upload }) {
  maxUpload = max_upload;
  byId("limit").textContent = maxUpload / 1e6;
  list(images);
}

function showChoice(image) {
  select.value = image;
  byId("previous").disabled = image === 0;
  byId("following").disabled = image === state.images.length - 1;
}

// Settings and edited classes carry over, but not a number of regions, which the image may not have.
const goTo = (image) => change(wanted().mode === "regions" ? { image, count: null } : { image });

async function upload(file) {
  if (file.size > maxUpload) {
    throw new Error(
      `${file.name} is over the limit of ${maxUpload / 1e6} MB. Name it on the command line instead.`,
    );
  }
  const path = `images?${new URLSearchParams({ name: file.name })}`;
  const { image, images } = await (await request(path, { method: "POST", body: file })).json();
  list(images);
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

select.addEventListener("change", () => goTo(select.selectedIndex));
byId("previous").addEventListener("click", () => goTo(select.selectedIndex - 1));
byId("following").addEventListener("click", () => goTo(select.selectedIndex + 1));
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

on("history", (outcome) => {
  const { image } = outcome?.failed ?? wanted();
  // The list stays on an unreadable image, so that the arrows can step past it.
  showChoice(image);
  const unreadable = Boolean(outcome?.failed) && image !== state.shown?.recipe.image;
  if (unreadable) showEmpty(true);
});
on("result", () => {
  showEmpty(false);
  document.title = `${state.images[state.shown.recipe.image].name} · huecut`;
});

export function showEmpty(empty) {
  byId("empty").hidden = !empty;
  byId("workspace").hidden = byId("export").disabled = empty;
}
