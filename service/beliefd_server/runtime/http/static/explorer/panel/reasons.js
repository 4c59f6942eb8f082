// What speaks for and against a state: each finding's weight of evidence.

import { h } from "../dom.js";
import { caseRequest, valueOf } from "../findings.js";
import { number, percentage, spread } from "../format.js";
import { call } from "../rpc.js";
import { alreadyKnown, bar, needsChance, needsSequence, stateOfInterest, variableLink } from "./parts.js";

const NEGLIGIBLE = 0.005; // in ln of the odds

export const reasons = {
  title: "For and against",
  suits: ({ variable }) => Boolean(variable),
  unavailable: ({ model, variable }) => needsSequence(model) || needsChance(variable),
  isOpen: () => true,
  reads: ["state"],
  answer: (context) => alreadyKnown(context) || weigh(context),
};

async function weigh({ model, view, variable, signal }) {
  const request = { ...caseRequest(model, view), target: variable.name };
  if (!request.evidence.length)
    return h("p.soft", "Observe something, to see which way it points.");
  const answer = await call("DiagnosisService/ExplainEvidence", request, signal);
  const label = ({ variable: name }) => {
    const finding = view.findings.get(name);
    return [variableLink(model, name), finding && ` = ${valueOf(finding)}`];
  };
  const { impacts = [], posterior } = answer;
  return [
    posterior.mixture ? shifts(impacts, label) : weights(impacts, label, posterior, variable, view),
    answer.atOdds &&
      h("p.note", "These findings are at odds: the model seldom sees them together. Check them."),
  ];
}

function weights(impacts, label, { probabilities }, variable, view) {
  const at = stateOfInterest(variable, view, probabilities);
  const weighed = impacts.map((impact) => {
    const weight = logOdds(probabilities, at) - logOdds(impact.without, at) || 0;
    return { ...impact, weight, size: Math.abs(weight) };
  });
  weighed.sort((one, other) => other.size - one.size || 0);
  const heaviest = Math.max(...weighed.map((each) => each.size).filter(Number.isFinite), 1);
  const row = (impact) => [
    bar(
      impact.size / heaviest,
      label(impact),
      factor(impact.weight),
      impact.weight > 0 ? "for" : "against",
    ),
    h("p.aside", `Without it: ${percentage(impact.without[at])}`),
  ];
  const side = (heading, holds) => {
    const rows = weighed.filter(({ weight }) => holds(weight)).map(row);
    return (
      rows.length > 0 && [h("h4", `${heading} ${variable.title} = ${variable.states[at]}`), rows]
    );
  };
  const idle = weighed.filter((each) => each.size <= NEGLIGIBLE);
  return [
    side("For", (weight) => weight > NEGLIGIBLE),
    side("Against", (weight) => weight < -NEGLIGIBLE),
    idle.length > 0 && [h("h4", "Adds next to nothing"), idle.map((each) => h("p", label(each)))],
  ];
}

function shifts(impacts, label) {
  const most = Math.max(...impacts.map((impact) => Number(impact.bits ?? 0)));
  return impacts.map((impact) => [
    bar(Number(impact.bits) / most, label(impact), `${number(impact.bits, 2)} bits`),
    h("p.aside", `Without it: ${spread(impact.mixtureWithout)}`),
  ]);
}

/** The other states are summed, since 1 - p loses its digits where p is near 1. */
function logOdds(probabilities, at) {
  const others = probabilities.reduce((sum, each, index) => sum + (index === at ? 0 : each), 0);
  return Math.log(probabilities[at]) - Math.log(others);
}

function factor(weight) {
  if (!Number.isFinite(weight)) return weight > 0 ? "proves it" : "rules it out";
  return `odds ${weight > 0 ? "×" : "÷"} ${number(Math.exp(Math.abs(weight)), 3)}`;
}
