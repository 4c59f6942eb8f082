// How each bar moved: from the last case that had an answer to this one.

import { shape } from "../dom.js";
import { percentage } from "../format.js";
import { cards } from "./cards.js";

const LEAST_MOVE = 0.0005;
const SLIDE = { duration: 140, easing: "ease-out" };

/** By variable: `{bars}`, a map from printed state to probability, and perhaps a `curve`. */
let [before, now] = [new Map(), new Map()];
let last = {};
const marks = [];

/** Call it for each new picture. Another picture of the same case keeps the same marks. */
export function showMovement(modelId, caseKey) {
  const isNew = caseKey !== last.caseKey;
  if (isNew) [before, now] = [modelId === last.modelId ? now : new Map(), new Map()];
  last = { modelId, caseKey };
  const slides = isNew && !matchMedia("(prefers-reduced-motion)").matches;
  for (const [name, card] of cards) {
    const rows = [...card.querySelectorAll("[data-state][data-probability]")];
    const bars = new Map(rows.map((row) => [row.dataset.state, Number(row.dataset.probability)]));
    const isKnown = ["observed", "set"].includes(card.dataset.role);
    const curve = curveOf(card);
    now.set(name, { bars, curve, isKnown });
    if (isKnown || !before.has(name)) continue;
    for (const row of rows) markBar(row, earlier(name, row.dataset.state), slides);
    if (curve && before.get(name).curve) markCurve(card, before.get(name).curve, curve);
  }
}

export function clearMarks() {
  for (const mark of marks.splice(0)) mark.remove();
}

/** A state's probability in the case before, if a picture showed it. */
export const earlier = (name, state) => before.get(name)?.bars.get(state);

/** Each unobserved variable's state that rose most, the largest rise first. */
export function largestMoves() {
  const moves = [];
  for (const [name, { bars, isKnown }] of now) {
    const rises = [...bars].map(([state, to]) => ({ name, state, from: earlier(name, state), to }));
    const [largest] = rises.filter(({ from, to }) => to - from >= LEAST_MOVE).sort(byRise);
    if (largest && !isKnown) moves.push(largest);
  }
  return moves.sort(byRise);
}

const byRise = (one, other) => other.to - other.from - (one.to - one.from);

function markBar(row, from, slides) {
  const to = Number(row.dataset.probability);
  if (!(Math.abs(to - from) >= LEAST_MOVE)) return;
  const [track, bar] = row.querySelectorAll("rect");
  const [x, y, width, height] = ["x", "y", "width", "height"].map((a) => +track.getAttribute(a));
  const part = to > from ? "rise" : "fall";
  const place = { x: x + width * Math.min(from, to), width: width * Math.abs(to - from) };
  const mark = shape("rect", { ...place, y, height, "data-part": part });
  marks.push(mark);
  row.querySelector("title").firstChild.data += `: was ${percentage(from)}`;
  if (to > from) {
    bar.setAttribute("width", width * from);
    bar.after(mark);
  } else {
    bar.before(mark);
  }
  const [moving, start] = to > from ? [mark, 0] : [bar, width * from];
  if (slides) moving.animate([{ width: `${start}px`, offset: 0 }], SLIDE);
}

function curveOf(card) {
  const plot = card.querySelector("[data-density]");
  if (!plot) return null;
  const [low, high] = plot.dataset.density.split(" ").map(Number);
  const points = plot.querySelector("polygon").getAttribute("points").split(" ");
  return { low, high, points: points.map((point) => point.split(",").map(Number)) };
}

/** The earlier density as a dashed line, on the axis of the new one. */
function markCurve(card, old, { low, high, points }) {
  if (JSON.stringify(old) === JSON.stringify({ low, high, points })) return;
  const [[left, base], [right]] = [points[0], points.at(-1)];
  const inner = old.points.slice(1, -1);
  const moved = inner.map(([, y], at) => {
    const value = old.low + ((old.high - old.low) * at) / (inner.length - 1);
    return [left + ((right - left) * (value - low)) / (high - low), y - old.points[0][1] + base];
  });
  const visible = moved.filter(([x]) => x >= left && x <= right).join(" ");
  const mark = shape("polyline", { points: visible, "data-part": "before" });
  marks.push(mark);
  card.querySelector("polygon").after(mark);
}
