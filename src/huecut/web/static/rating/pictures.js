// A trial's three pictures: fetched ahead, shown together, magnified together.

import { byId, element } from "../shared/dom.js";

const pictures = byId("pictures");

async function load(src, alt, className = "") {
  const image = element("img", { src, alt, className });
  await image.decode();
  return image;
}

/** The layers of the photo, the left result and the right result, ready to draw. */
export async function loadTrial(path) {
  const result = (side, name) => [
    load(`${path}/photo.png`, ""),
    load(`${path}/${side}/colors.png`, name, "colors"),
    load(`${path}/${side}/borders.png`, "", "borders"),
  ];
  const panels = [
    [load(`${path}/photo.png`, "The photo")],
    result("left", "Result A"),
    result("right", "Result B"),
  ];
  try {
    return await Promise.all(panels.map((layers) => Promise.all(layers)));
  } catch {
    throw new Error("The next pictures did not load. Your answers are saved: reload the page.");
  }
}

export function showTrial(panels) {
  ["photo", "left", "right"].forEach((id, index) => byId(id).replaceChildren(...panels[index]));
}

export const magnify = (on) => pictures.classList.toggle("magnified", on);

for (const picture of pictures.querySelectorAll(".picture")) {
  picture.addEventListener("pointermove", (event) => {
    const { left, top } = picture.getBoundingClientRect();
    pictures.style.setProperty("--focus", `${event.clientX - left}px ${event.clientY - top}px`);
  });
  picture.addEventListener("pointerdown", () => magnify(true));
}
for (const type of ["pointerup", "pointercancel", "keyup", "blur"]) {
  addEventListener(type, () => magnify(false));
}
