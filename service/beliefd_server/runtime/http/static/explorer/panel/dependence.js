// Why two variables are dependent or not, in the words of d-separation made plain.

import { adjust } from "../address.js";
import { h } from "../dom.js";
import { isDefinite } from "../findings.js";
import { picker } from "../picker.js";
import { call } from "../rpc.js";
import { needsSequence, variableLink } from "./parts.js";

export const dependence = {
  title: "Does it depend on…",
  suits: ({ variable }) => Boolean(variable),
  unavailable: ({ model }) => whyNoPaths(model),
  isOpen: ({ view }) => Boolean(view.other),
  reads: ["other"],
  async answer(context) {
    const { model, view } = context;
    const search = picker(model, "Another variable", (other) => adjust({ other }));
    if (!model.variables.has(view.other)) return search;
    const obstacle = obstacleIn(model, view);
    const forget = h("button.quiet", { onclick: () => adjust({ other: "" }) }, "Stop comparing");
    return [search, obstacle ? h("p.soft", obstacle) : await explain(context), forget];
  },
};

/** The two variables whose path the picture should highlight, or none. */
export function pathEnds(model, view) {
  const ends = [view.variable, view.other];
  const canAsk = !whyNoPaths(model) && ends.every((name) => model.variables.has(name));
  return canAsk && !obstacleIn(model, view) ? ends : [];
}

const whyNoPaths = (model) =>
  needsSequence(model) ||
  (model.isDiagram &&
    "In a model with decisions, that depends on the policy. " +
      "Observe the other variable, and see whether the bars move.");

function obstacleIn(model, { variable, other, findings }) {
  if (variable === other) return "Choose another variable than this one.";
  const known = [variable, other].find((name) => findings.has(name));
  if (known) return `${model.titleOf(known)} has a finding. Take it back to ask this.`;
  const isPlain = [...findings.values()].every((each) => isDefinite(each) && !each.isAction);
  return isPlain
    ? ""
    : "This needs plain observations. Take back what is set, or has several states.";
}

async function explain({ model, view, signal }) {
  const given = [...view.findings.keys()];
  const request = { model: model.exact, first: [view.variable], second: [view.other], given };
  const { independent, openPath, blockers } = await call(
    "GraphService/Independence",
    request,
    signal,
  );
  const [one, other] = [view.variable, view.other].map((name) => model.titleOf(name));
  const item = (name, words) => h("li", variableLink(model, name), ` ${words}`);
  if (independent) {
    const why = (name) =>
      view.findings.has(name)
        ? "is observed, so nothing passes through it."
        : "is a common effect, and neither it nor anything below it is observed.";
    return [
      h("p", h("b", "No. "), `In this case, learning ${other} tells nothing about ${one}.`),
      blockers
        ? h(
            "ul",
            blockers.map((name) => item(name, why(name))),
          )
        : h("p", "No path joins them."),
    ];
  }
  const points = (from, to) => model.variables.get(to).parents.includes(from);
  const link = (from, to) => (model.isUndirected(from, to) ? "—" : points(from, to) ? "→" : "←");
  const chain = openPath.map((name, at) => [
    at > 0 && ` ${link(openPath[at - 1], name)} `,
    variableLink(model, name),
  ]);
  const steps = openPath.slice(1, -1).map((name, at) => {
    const ends = [openPath[at], openPath[at + 2]];
    const incoming = ends.filter((end) => points(end, name)).length;
    if (incoming < 2 && ends.some((end) => model.isUndirected(end, name)))
      return item(name, "links them. The data could not tell cause from effect here.");
    const seen = view.findings.has(name) ? "it is observed" : "something below it is observed";
    const effect = `is a common effect, and ${seen}: each cause bears on the other.`;
    return item(
      name,
      ["is a common cause, and is not observed.", "passes it on.", effect][incoming],
    );
  });
  return [
    h("p", h("b", "It can. "), `Learning ${other} can tell about ${one}, along this path:`),
    h("p.path", chain),
    h("ul", steps),
  ];
}
