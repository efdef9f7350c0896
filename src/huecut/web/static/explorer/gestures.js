// Mouse, pen, touch and keys on the picture, as pans, zooms, pointing, picking and strokes.

import { claimGestures } from "../shared/dom.js";

const CLICK_SLACK = 4;
const KEY_PANS = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };

export function listen(surface, { pan, zoom, point, pick, beginStroke }) {
  const pointers = new Map();
  let travel = 0;
  let stroke = null;
  claimGestures(surface);

  function placeOf({ clientX, clientY }) {
    const { left, top } = surface.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  function endStroke(isKept) {
    stroke?.end(isKept);
    stroke = null;
  }

  surface.addEventListener("pointerdown", (event) => {
    const { pointerId, pointerType } = event;
    if (stroke && stroke.pointerType !== "touch") return; // the hand that holds the pen
    endStroke(false); // A second finger makes it a pinch.
    if (pointerType === "pen") pointers.clear();
    surface.setPointerCapture(pointerId);
    const begun = !pointers.size && beginStroke(event);
    stroke = begun ? { ...begun, pointerType } : null;
    stroke?.extend(placeOf(event));
    travel = pointers.size || stroke ? Infinity : 0;
    pointers.set(pointerId, placeOf(event));
  });

  surface.addEventListener("pointermove", (event) => {
    const { pointerId } = event;
    const [x, y] = placeOf(event);
    if (!pointers.has(pointerId)) return stroke || point([x, y]);
    const [lastX, lastY] = pointers.get(pointerId);
    pointers.set(pointerId, [x, y]);
    if (stroke) {
      for (const each of [...(event.getCoalescedEvents?.() ?? []), event]) stroke.extend(placeOf(each));
      return point([x, y]);
    }
    const other = [...pointers].find(([id]) => id !== pointerId)?.[1];
    if (other) {
      const reach = (fromX, fromY) => Math.max(1, Math.hypot(fromX - other[0], fromY - other[1]));
      pan((x - lastX) / 2, (y - lastY) / 2);
      zoom(reach(x, y) / reach(lastX, lastY), (x + other[0]) / 2, (y + other[1]) / 2);
    } else pan(x - lastX, y - lastY);
    travel += Math.hypot(x - lastX, y - lastY);
    if (travel > CLICK_SLACK) {
      surface.classList.add("dragging");
      point(null);
    }
  });

  surface.addEventListener("pointerup", (event) => {
    if (!pointers.has(event.pointerId)) return;
    endStroke(true);
    if (travel > CLICK_SLACK || event.button === 1) return;
    pick(placeOf(event), event.button === 2 || event.shiftKey || event.altKey);
  });

  surface.addEventListener("lostpointercapture", ({ pointerId }) => {
    if (pointers.delete(pointerId)) endStroke(true);
    surface.classList.remove("dragging");
  });

  surface.addEventListener("pointerleave", () => point(null));

  surface.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      // A pinch on a touchpad arrives as small steps with Ctrl held.
      const steps = Math.max(-1, Math.min(1, -event.deltaY / (event.ctrlKey ? 60 : 300)));
      zoom(2 ** steps, event.offsetX, event.offsetY);
    },
    { passive: false },
  );

  surface.addEventListener("keydown", (event) => {
    if (!(event.key in KEY_PANS)) return;
    event.preventDefault();
    pan(...KEY_PANS[event.key]);
  });
}
