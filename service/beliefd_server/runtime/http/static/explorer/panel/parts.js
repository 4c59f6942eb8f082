// What several sections are made of.

import { fill, h } from "../dom.js";
import { isDefinite } from "../findings.js";
import { count } from "../format.js";
import { visit } from "../picture/stage.js";

const ROWS_AT_ONCE = 100;
const NEGATIVE = /^(no|not|non|none|absent|false|negative|neg|normal|off|n|f|0)($|[\s_-])/i;

/** Why no question about a case has an answer, if that is so. */
export const needsSequence = (model) =>
  model.isDynamic &&
  "A dynamic network answers for a sequence of cases, which cannot be entered here. " +
    "Give it one with “beliefd track”.";

/** The same, for a question about what is uncertain. */
export const needsChance = ({ type, title }) =>
  ["decision", "utility"].includes(type) &&
  `${title} is a ${type}, and is not left to chance. See the Decision tab.`;

export function variableLink(model, name) {
  if (!model.variables.has(name)) return name;
  return h("button.link", { onclick: () => visit(name) }, model.titleOf(name));
}

/** Each comma stays with its item, since a line may break right after a button. */
export const joined = (items) =>
  items.map((item, at) => (at < items.length - 1 ? [h("span.together", item, ","), " "] : item));

/** A line of text on a bar, which fills this share of it. */
export function bar(share, label, value, kind = "plain") {
  const element = h(`div.bar.${kind}`, h("span", label), h("span.value", value));
  element.style.setProperty("--share", Math.min(Math.max(share || 0, 0), 1));
  return element;
}

/** The state to ask about: the chosen, a faulty, the affirmative of two, or the likeliest. */
export function stateOfInterest({ states, faults }, view, probabilities) {
  const named = [view.state, ...faults].find((state) => states.includes(state));
  if (named !== undefined) return states.indexOf(named);
  if (states.length === 2) return NEGATIVE.test(states[0]) ? 1 : 0;
  return probabilities.reduce((best, each, at) => (each > probabilities[best] ? at : best), 0);
}

/** In place of an answer about a variable that the case settles. */
export const alreadyKnown = ({ variable, view }) =>
  isDefinite(view.findings.get(variable.name)) &&
  h("p.soft", `${variable.title} is known in this case. Take its finding back to ask this.`);

/** A table whose rows are made as they are asked for, since there can be millions. */
export function longTable(headings, length, rowAt) {
  const [body, footer] = [h("tbody"), h("div")];
  function showMore() {
    const end = Math.min(body.rows.length + ROWS_AT_ONCE, length);
    for (let at = body.rows.length; at < end; at++) body.append(rowAt(at));
    const label = `Show more of the other ${count(length - end, "row")}`;
    fill(
      footer,
      end < length && h("button.quiet", { onclick: showMore, "data-key": "more" }, label),
    );
  }
  showMore();
  const table = h("table", h("thead", h("tr", headings)), body);
  return [h("div.scrolling", { tabIndex: 0 }, table), footer];
}

/**
 * A row for each joint state of `axes`, each `{title, states, chosen}`, the last changing fastest.
 * The rows that agree with the chosen states are marked.
 */
export function tableOver(axes, columns, cellsAt) {
  const length = axes.reduce((product, axis) => product * axis.states.length, 1);
  const headings = [
    ...axes.map((axis) => h("th", axis.title)),
    ...columns.map((c) => h("th.value", c)),
  ];
  const isNarrowed = axes.some((axis) => axis.chosen);
  return longTable(headings, length, (row) => {
    let stride = length;
    const states = axes.map(({ states }) => {
      stride /= states.length;
      return states[Math.floor(row / stride) % states.length];
    });
    const agrees = axes.every((axis, at) => axis.chosen?.includes(states[at]) ?? true);
    const cells = [...states.map((state) => h("td", state)), ...cellsAt(row)];
    return h(isNarrowed && agrees ? "tr.agrees" : "tr", cells);
  });
}

export const axisOf = ({ model, view }, name) => ({
  title: model.titleOf(name),
  states: model.statesOf(name),
  chosen: view.findings.get(name)?.states,
});
