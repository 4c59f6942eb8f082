// The chosen variable: what it is, its posterior, and the ways to observe or set it.

import { adjust, go } from "../address.js";
import { byId, choice, h } from "../dom.js";
import { caseRequest, setFinding, toggleState } from "../findings.js";
import { number, percentage, spread } from "../format.js";
import { earlier } from "../picture/movement.js";
import { currentSvg } from "../picture/stage.js";
import { problem } from "../problems.js";
import { call, CallError } from "../rpc.js";
import { bar, joined, stateOfInterest, variableLink } from "./parts.js";

const MOST_LINKS = 12;
const DECIMAL = String.raw`\s*[+\-]?(\d+\.?\d*|\.\d+)([eE][+\-]?\d{1,2})?\s*`;

let isMeasurementWanted = false;

export const belief = {
  suits: ({ variable }) => Boolean(variable),
  reads: ["state", "around"],
  async answer(context) {
    const { model, variable } = context;
    const hasPosterior = !model.isDynamic && variable.type !== "utility";
    return [heading(context), hasPosterior && (await posterior(context)), links(context)];
  },
};

/** Now if the field is there, or else once it is. */
export function focusMeasurement() {
  isMeasurementWanted = true;
  setTimeout(takeFocus);
}

export async function marginalOf({ model, view, variable, signal }) {
  const request = { ...caseRequest(model, view), targets: [variable.name] };
  return (await call("InferenceService/Posterior", request, signal)).marginals[0];
}

function heading({ view, variable: { name, title, type, role, cost, comment, hidden } }) {
  const facts = [
    title !== name && name,
    type,
    role,
    hidden && "hidden",
    cost && `costs ${number(cost)}`,
  ];
  const centre = h("button.quiet", { onclick: () => go({ around: name }) }, "Neighbours");
  return [
    h("div.title-row", h("h2", title), view.around !== name && centre),
    facts.some(Boolean) && h("p.soft", facts.filter(Boolean).join(" · ")),
    comment && h("p.comment", comment),
  ];
}

async function posterior(context) {
  const { view, variable } = context;
  // The controls stay when there is no answer, since they are a way out.
  const marginal = await marginalOf(context).catch((error) => {
    if (!(error instanceof CallError)) throw error;
    return { error };
  });
  const { probabilities, mixture, error } = marginal;
  const states = variable.states.map((state) => [state, state]);
  const asked = probabilities && variable.states[stateOfInterest(variable, view, probabilities)];
  return [
    error && currentSvg() && problem(error), // or else the picture says why
    variable.states.map((state, at) => stateRow(context, state, probabilities?.[at])),
    mixture &&
      h(
        "p.large",
        spread(mixture),
        mixture.variance > 0 && h("small.soft", " mean ± standard deviation"),
      ),
    (variable.intervals || variable.type === "continuous") && measurement(context),
    probabilities &&
      !variable.type &&
      h(
        "label.field",
        "Ask about",
        choice("Ask about", states, asked, (state) => adjust({ state })),
      ),
  ];
}

function stateRow({ view, variable: { name, type } }, state, probability) {
  const finding = view.findings.get(name);
  const control = (label, isAction) => {
    const properties = {
      "aria-label": `${label} ${state}`,
      "aria-pressed": finding?.isAction === isAction && Boolean(finding.states?.includes(state)),
      "data-key": `${label} ${state}`,
      onclick: (event) => toggleState(name, state, { isAction, isAdded: event.shiftKey }),
    };
    return h(`button.small.${isAction ? "set" : "observed"}`, properties, label);
  };
  const [was, is] = [earlier(name, state), probability].map((p) =>
    p === undefined ? "" : percentage(p),
  );
  const value = [is && was && was !== is && !finding && h("span.soft", `${was} → `), is];
  const controls =
    type === "decision"
      ? control("Take", false)
      : [control("Observe", false), control("Set", true)];
  return h("div.state", bar(probability, state, value), controls);
}

function measurement({ view, variable: { name } }) {
  const input = h("input", {
    id: "measurement",
    value: view.findings.get(name)?.number ?? "",
    placeholder: "A measurement",
    title: "A number such as 37.5, with a point and no commas",
    pattern: DECIMAL,
    required: true,
    autocomplete: "off",
    "aria-label": "Measurement",
    "data-key": "measurement",
  });
  const set = h("button.small", "Set");
  const onsubmit = (event) => {
    event.preventDefault();
    setFinding(name, { isAction: event.submitter === set, number: Number(input.value) });
  };
  setTimeout(takeFocus);
  return h("form.state", { onsubmit }, input, h("button.small", "Observe"), set);
}

function takeFocus() {
  const input = isMeasurementWanted && byId("measurement");
  if (!input) return;
  input.select();
  input.focus();
  isMeasurementWanted = false;
}

function links({ model, variable }) {
  const line = (label, names) => {
    const shown = names.slice(0, MOST_LINKS).map((name) => variableLink(model, name));
    const rest = names.length > MOST_LINKS && ` and ${names.length - MOST_LINKS} more`;
    return names.length > 0 && [h("dt", label), h("dd", joined(shown), rest)];
  };
  const above = variable.type === "decision" ? "Knows" : "Parents";
  const isDirected = (name) => !model.isUndirected(variable.name, name);
  return h(
    "dl",
    line(above, variable.parents.filter(isDirected)),
    line("Children", variable.children.filter(isDirected)),
    line(
      "Cause or effect",
      model.neighboursOf(variable.name).filter((name) => !isDirected(name)),
    ),
  );
}
