// A variable's numbers, in the form that its author gave them.

import { h } from "../dom.js";
import { listing, number } from "../format.js";
import { call } from "../rpc.js";
import { axisOf, tableOver } from "./parts.js";

export const table = {
  title: "Table",
  suits: ({ variable }) => Boolean(variable),
  unavailable: ({ variable }) =>
    variable.type === "decision" && "A decision has no table. The Decision tab has its policy.",
  isOpen: ({ model, variable }) => model.isDynamic || variable.type === "utility",
  async answer(context) {
    const { model, variable, signal } = context;
    const request = { model: model.exact, variable: variable.name };
    const { variable: defined } = await call("ReviewService/GetTable", request, signal);
    const axes = variable.parents.map((name) => axisOf(context, name));
    const first = definition(defined, axes);
    if (!defined.transition) return first;
    const previous = variable.previous.map((name) => axisOf(context, name));
    for (const axis of previous) axis.title += " before";
    const later = chances([...previous, ...axes], defined.states, defined.transition.table);
    return [h("h4", "At the first step"), first, h("h4", "At later steps"), later];
  },
};

function definition({ states, table, outcomes, noisyMax, gaussian, utilities }, axes) {
  if (table) return chances(axes, states, table);
  if (outcomes) return tableOver(axes, ["is"], (row) => [h("td.value", outcomes[row])]);
  if (utilities) return tableOver(axes, ["utility"], (row) => [cell(utilities[row])]);
  return gaussian ? normals(axes, gaussian) : strengths(axes, states, noisyMax);
}

function chances(axes, states, values) {
  return tableOver(axes, states, (row) =>
    values.slice(row * states.length, (row + 1) * states.length).map((value) => {
      const element = cell(value);
      element.style.setProperty("--share", value);
      return element;
    }),
  );
}

function strengths(axes, states, { effects = [], leak }) {
  return [
    h("p.soft", "Each parent acts on its own, as below, and the strongest effect wins."),
    effects.map((effect, at) => chances([axes[at]], states, effect.table)),
    leak && [h("h4", "From causes outside the model"), chances([], states, leak)],
  ];
}

function normals(axes, { intercept, weights = [], variance }) {
  const measured = axes.filter((axis) => !axis.states.length).map((axis) => axis.title);
  const columns = ["intercept", ...measured.map((title) => `× ${title}`), "variance"];
  const rowAt = (row) => {
    const own = weights.slice(row * measured.length, (row + 1) * measured.length);
    return [intercept[row], ...own, variance[row]].map(cell);
  };
  const terms = measured.length ? `, plus a multiple of ${listing(measured)}` : "";
  return [
    h("p.soft", `It is normal. Its mean is the intercept${terms}.`),
    tableOver(
      axes.filter((axis) => axis.states.length),
      columns,
      rowAt,
    ),
  ];
}

/** A probability just short of 1 must not read as 1. */
function cell(value) {
  const digits = value < 1 && number(value) === "1" ? 16 : 4;
  return h("td.value", { title: String(value) }, number(value, digits));
}
