// How much of the network is drawn: all of it, or one variable's neighbourhood.

import { go } from "../address.js";
import { byId, choice, fill, h } from "../dom.js";
import { count } from "../format.js";

const DEPTHS = ["1", "2", "3", "4"];
const COMFORTABLE = 30; // cards that can be read without zooming
const BUSY = 10; // arcs of one variable

/** The fields of a DrawRequest. */
export const neighbourhood = (model, view) =>
  view.around ? { around: [view.around], depth: Number(depthOf(model, view)) } : {};

/** As chosen, or else as far as stays easy to read. */
function depthOf(model, { around, depth }) {
  if (DEPTHS.includes(depth)) return depth;
  let reached = new Set([around]);
  const fitting = DEPTHS.slice(0, 2).filter(() => {
    reached = new Set([...reached].flatMap((name) => [name, ...model.neighboursOf(name)]));
    return reached.size <= COMFORTABLE;
  });
  return fitting.at(-1) ?? DEPTHS[0];
}

/** For a network too large to draw: the chosen variable, or one that is well linked but no hub. */
export function startingPoint(model, view) {
  if (model.variables.has(view.variable)) return view.variable;
  const misfit = ({ name }) => Math.abs(model.neighboursOf(name).length - BUSY);
  const candidates = model.faults.length ? model.faults : [...model.variables.values()];
  return candidates.reduce((best, each) => (misfit(each) < misfit(best) ? each : best)).name;
}

export function showScope(model, view) {
  const depths = DEPTHS.map((depth) => [depth, count(depth, "step")]);
  const quiet = (label, changes) =>
    h("button.quiet", { onclick: () => go(changes), "data-key": Object.keys(changes)[0] }, label);
  fill(
    byId("scope"),
    view.around && [
      choice("Reach", depths, depthOf(model, view), (depth) => go({ depth })),
      h("span", "around ", h("strong", model.titleOf(view.around))),
      !model.isLarge && quiet("Show all", { around: "", depth: "" }),
    ],
    model.hasPositions &&
      (view.layout
        ? quiet("Author's layout", { layout: "" })
        : quiet("Arrange in layers", { layout: "layers" })),
    view.bars === "off" && quiet("Show the bars", { bars: "" }),
  );
}
