// Mouse, touch and keys on the picture, as pans, zooms, pointing and picking.

const CLICK_SLACK = 4;
const KEY_PANS = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };

export function listen(surface, { pan, zoom, point, pick }) {
  const pointers = new Map();
  let travel = 0;

  surface.addEventListener("pointerdown", (event) => {
    surface.setPointerCapture(event.pointerId);
    travel = pointers.size ? Infinity : 0;
    pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
  });

  surface.addEventListener("pointermove", ({ pointerId, offsetX: x, offsetY: y }) => {
    if (!pointers.has(pointerId)) return point([x, y]);
    const [lastX, lastY] = pointers.get(pointerId);
    pointers.set(pointerId, [x, y]);
    const other = [...pointers].find(([id]) => id !== pointerId)?.[1];
    if (other) {
      const reach = (fromX, fromY) => Math.max(1, Math.hypot(fromX - other[0], fromY - other[1]));
      zoom(reach(x, y) / reach(lastX, lastY), ...other);
    } else pan(x - lastX, y - lastY);
    travel += Math.hypot(x - lastX, y - lastY);
    if (travel > CLICK_SLACK) {
      surface.classList.add("dragging");
      point(null);
    }
  });

  surface.addEventListener("pointerup", (event) => {
    if (!pointers.has(event.pointerId) || travel > CLICK_SLACK || event.button === 1) return;
    pick([event.offsetX, event.offsetY], event.button === 2 || event.shiftKey || event.altKey);
  });

  surface.addEventListener("contextmenu", (event) => event.preventDefault());

  surface.addEventListener("lostpointercapture", ({ pointerId }) => {
    pointers.delete(pointerId);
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
