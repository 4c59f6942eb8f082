// How much of the network is drawn: all of it, or one variable's neighbourhood.

import { go } from "../address.js";
import { byId, choice, fill, h } from "../dom.js";
import { count } from "../format.js";

const MOST_DRAWN = 250; // the server's limit
const DEPTHS = ["1", "2", "3", "4"];
const USUAL_DEPTH = "2";

export const isLarge = (model) => model.variables.size > MOST_DRAWN;

/** The fields of a DrawRequest. */
export const neighbourhood = (view) =>
  view.around ? { around: [view.around], depth: Number(view.depth || USUAL_DEPTH) } : {};

/** For a network too large to draw: the chosen variable, a fault, or the one with most arcs. */
export function startingPoint(model, view) {
  if (model.variables.has(view.variable)) return view.variable;
  const arcs = (variable) => variable.parents.length + variable.children.length;
  const candidates = model.faults.length ? model.faults : [...model.variables.values()];
  return candidates.reduce((best, each) => (arcs(each) > arcs(best) ? each : best)).name;
}

export function showScope(model, view) {
  const depths = DEPTHS.map((depth) => [depth, count(depth, "step")]);
  const quiet = (label, changes) => h("button.quiet", { onclick: () => go(changes) }, label);
  fill(
    byId("scope"),
    view.around && [
      choice("Reach", depths, view.depth || USUAL_DEPTH, (depth) => go({ depth })),
      h("span", "around ", h("strong", model.titleOf(view.around))),
      !isLarge(model) && quiet("Show all", { around: "", depth: "" }),
    ],
    view.bars === "off" && quiet("Show the bars", { bars: "" }),
  );
}
