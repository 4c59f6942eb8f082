// The model's numbers on which an answer depends most, each with a slider to try other values.

import { fill, h } from "../dom.js";
import { caseRequest } from "../findings.js";
import { number, percentage } from "../format.js";
import { call } from "../rpc.js";
import { marginalOf } from "./belief.js";
import { alreadyKnown, needsSequence, stateOfInterest, variableLink } from "./parts.js";

const TOP = 8;

export const sensitivity = {
  title: "Numbers that matter most",
  suits: ({ variable }) => Boolean(variable),
  unavailable: ({ model }) =>
    needsSequence(model) ||
    ((model.isMixed || model.isDiagram) &&
      `Numbers cannot be ranked in a model with ${model.isMixed ? "continuous variables" : "decisions"}. ` +
        "Register a version with another number, and switch to it above: the bars show what moves."),
  isOpen: () => false,
  reads: ["state"],
  answer: (context) => alreadyKnown(context) || rank(context),
};

async function rank(context) {
  const { model, view, variable, signal } = context;
  const { probabilities } = await marginalOf(context);
  const state = variable.states[stateOfInterest(variable, view, probabilities)];
  const request = { ...caseRequest(model, view), target: variable.name, state, top: 2 * TOP };
  const answer = await call("ReviewService/Sensitivity", request, signal);
  const steep = distinct(model, answer)
    .filter((each) => each.derivative !== 0)
    .slice(0, TOP);
  if (!steep.length) return h("p.soft", "No single number moves this answer.");
  const advice = `${variable.title} = ${state} is now ${percentage(answer.posterior)}. Slide a number to see what it would be.`;
  return [
    h("p.soft", `${advice} The model is not changed.`),
    steep.map((each) => row(model, each)),
  ];
}

/** The two numbers of a row with two states are one parameter, so only the first is kept. */
function distinct(model, { parameters = [], values, derivatives, curves }) {
  const kept = new Map();
  for (const [at, parameter] of parameters.entries()) {
    const { variable, kind, parents, states } = parameter;
    const telling = model.statesOf(variable).length === 2 ? states.slice(0, -1) : states;
    const key = JSON.stringify([variable, kind, parents, telling]);
    const numbers = {
      value: values[at],
      derivative: derivatives[at],
      curve: curves.slice(4 * at, 4 * at + 4),
    };
    if (!kept.has(key)) kept.set(key, { ...parameter, ...numbers });
  }
  return [...kept.values()];
}

function row(model, { variable, kind, parents = [], states, value, derivative, curve }) {
  const given = parents.map((parent, at) => `${model.titleOf(parent)} = ${states[at]}`).join(", ");
  const condition = { leak: "from outside causes", strength: `from ${given} alone` }[kind];
  const label = `${model.titleOf(variable)} = ${states.at(-1)}`;
  const outcome = h("output");
  const slider = h("input", { type: "range", max: 1, step: "any", value, "aria-label": label });
  const show = (tried) =>
    fill(outcome, `${number(tried, 3)} gives `, h("b", posteriorAt(curve, tried)));
  slider.oninput = () => show(slider.valueAsNumber);
  show(value);
  return h(
    "div.parameter",
    h(
      "p",
      variableLink(model, variable),
      ` = ${states.at(-1)} `,
      h("span.soft", condition ?? (given && `if ${given}`)),
    ),
    h("div.field", slider, outcome),
    h("p.aside", `In the model: ${number(value)} · slope ${number(derivative, 3)}`),
  );
}

/** The curve is as review.proto defines it. */
function posteriorAt([a, b, c, d], x) {
  const [own, others] = [a * (1 - x) + b * x, c * (1 - x) + d * x];
  return own + others > 0 ? percentage(own / (own + others)) : "impossible evidence";
}
