// A trial's three pictures: fetched ahead, shown together, magnified together.

import { byId, claimGestures, element } from "../shared/dom.js";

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
    throw new Error("The next pictures did not load. Is the server still running?");
  }
}

export function showTrial(panels) {
  ["photo", "left", "right"].forEach((id, index) => byId(id).replaceChildren(...panels[index]));
  const { naturalWidth, naturalHeight } = panels[0][0];
  pictures.style.setProperty("--aspect", naturalWidth / naturalHeight);
  pictures.classList.toggle("tall", naturalHeight > naturalWidth);
}

export const magnify = (on) => pictures.classList.toggle("magnified", on);

/** As fractions of the picture, which mean the same spot in pictures of any size. */
function aim({ currentTarget, clientX, clientY }) {
  const { left, top, width, height } = currentTarget.getBoundingClientRect();
  const percent = (fraction) => `${100 * Math.min(1, Math.max(0, fraction))}%`;
  const spot = [(clientX - left) / width, (clientY - top) / height];
  pictures.style.setProperty("--focus", spot.map(percent).join(" "));
}

for (const picture of pictures.querySelectorAll(".picture")) {
  picture.addEventListener("pointermove", aim);
  picture.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    picture.setPointerCapture(event.pointerId);
    aim(event);
    magnify(true);
  });
  picture.addEventListener("lostpointercapture", () => magnify(false));
  claimGestures(picture);
}
addEventListener("blur", () => magnify(false));
