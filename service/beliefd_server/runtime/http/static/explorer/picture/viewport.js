// Panning and zooming, by mouse, touch, buttons and keys.

import { byId, isTyping } from "../dom.js";

const [SMALLEST, READABLE, LARGEST_FIT, LARGEST] = [0.05, 0.85, 1.35, 4];
const LEGIBLE = 0.3; // below this scale, no name can be made out
const STEP = 1.3;
const MARGIN = 20;
const SLACK = 4; // pixels that a click may slip by

const [picture, camera] = ["picture", "camera"].map(byId);
const pointers = new Map();
let [x, y, scale] = [0, 0, 1];
let travelled = 0;
let isFitted = true;

/** Whether the click that comes now ends a drag. */
export const wasDragged = () => travelled > SLACK;

export function fit() {
  const [box, room] = [camera.getBBox(), picture.getBoundingClientRect()];
  if (!box.width || !room.width) return;
  const scales = [(room.width - 2 * MARGIN) / box.width, (room.height - 2 * MARGIN) / box.height];
  scale = Math.max(Math.min(...scales, LARGEST_FIT), SMALLEST);
  x = room.width / 2 - scale * (box.x + box.width / 2);
  y = room.height / 2 - scale * (box.y + box.height / 2);
  panBy(0, 0);
  isFitted = true;
}

/** Shows the whole, or else this card if the whole is too small to make out. */
export function fitOrReveal(card) {
  fit();
  if (card && scale < LEGIBLE) reveal(card);
}

/** Centres a card, unless all of it is in sight and large enough to read. */
export function reveal(card) {
  const isSmall = scale < READABLE;
  if (isSmall) zoomBy(1 / scale);
  const [box, room] = [card.getBoundingClientRect(), picture.getBoundingClientRect()];
  const isInside =
    box.left >= room.left &&
    box.right <= room.right &&
    box.top >= room.top &&
    box.bottom <= room.bottom;
  if (isInside && !isSmall) return;
  const [from, to] = [centreOf(box), centreOf(room)];
  panBy(to.x - from.x, to.y - from.y);
}

function panBy(right, down) {
  [x, y, isFitted] = [x + right, y + down, false];
  camera.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
}

/** The point of the window at `fixed` stays where it is. */
function zoomBy(factor, fixed) {
  const room = picture.getBoundingClientRect();
  const point = fixed ?? centreOf(room);
  factor = Math.min(Math.max(scale * factor, SMALLEST), LARGEST) / scale;
  scale *= factor;
  panBy((point.x - room.left - x) * (1 - factor), (point.y - room.top - y) * (1 - factor));
}

const centreOf = (box) => ({ x: box.left + box.width / 2, y: box.top + box.height / 2 });

const distance = (one, other) => Math.hypot(one.x - other.x, one.y - other.y);

picture.addEventListener("pointerdown", (event) => {
  if (event.button) return;
  if (!pointers.size) travelled = 0;
  pointers.set(event.pointerId, { x: event.x, y: event.y });
});

addEventListener("pointermove", (event) => {
  const from = pointers.get(event.pointerId);
  if (!from) return;
  const to = { x: event.x, y: event.y };
  pointers.set(event.pointerId, to);
  travelled += distance(from, to);
  const other = [...pointers.values()].find((each) => each !== to);
  if (other) zoomBy(distance(to, other) / (distance(from, other) || 1), other);
  else if (wasDragged()) panBy(to.x - from.x, to.y - from.y);
});

for (const type of ["pointerup", "pointercancel"]) {
  addEventListener(type, (event) => {
    pointers.delete(event.pointerId);
    if (!pointers.size) setTimeout(() => (travelled = 0)); // once its click has come
  });
}

picture.addEventListener("wheel", (event) => {
  event.preventDefault();
  // A pinch on a touchpad comes as small turns of the wheel with Ctrl held.
  const pixels = event.deltaY * (event.deltaMode ? 30 : event.ctrlKey ? 5 : 1);
  zoomBy(Math.exp(-Math.min(Math.max(pixels, -150), 150) / 500), event);
});

const zoomIn = () => zoomBy(STEP);
const zoomOut = () => zoomBy(1 / STEP);
byId("zoom-in").onclick = zoomIn;
byId("zoom-out").onclick = zoomOut;
byId("zoom-fit").onclick = fit;

addEventListener("keydown", (event) => {
  if (isTyping(event) || event.ctrlKey || event.metaKey) return;
  ({ "+": zoomIn, "=": zoomIn, "-": zoomOut, 0: fit })[event.key]?.();
});

new ResizeObserver(() => isFitted && fit()).observe(byId("canvas"));
