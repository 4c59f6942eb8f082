// The observations that are expected to tell most.

import { h } from "../dom.js";
import { caseRequest, toggleState } from "../findings.js";
import { number, percentage } from "../format.js";
import { call } from "../rpc.js";
import { alreadyKnown, bar, needsChance, needsSequence, stateOfInterest, variableLink } from "./parts.js";

const MOST_TESTS = 5;
const MOST_OUTCOMES = 4;
const LEAST_BITS = 1e-9;

export const nextTest = {
  title: "Best next test",
  suits: ({ variable }) => Boolean(variable),
  unavailable: ({ model, variable }) => whyNoTests(model) || needsChance(variable),
  isOpen: ({ model }) => !model.isLarge,
  reads: ["state"],
  answer: (context) => alreadyKnown(context) || rank(context),
};

export const whyNoTests = (model) =>
  needsSequence(model) ||
  (model.isMixed &&
    "Tests cannot be ranked in a model with continuous variables. " +
      "Enter a result that a test might give, and see how far the bars move.");

async function rank({ model, view, variable, signal }) {
  const request = { ...caseRequest(model, view), targets: [variable.name] };
  const answer = await call("DiagnosisService/ValueOfInformation", request, signal);
  const at = stateOfInterest(variable, view, answer.targets[0].probabilities);
  const after = (outcome) => answer.posteriors[outcome * variable.states.length + at];
  const legend = `Under each test: how likely “${variable.states[at]}” would be after each result.`;
  return bestTests(model, answer, after, legend);
}

/** `after` gives a probability to show for an outcome, by its position among all tests' outcomes. */
export function bestTests(model, { tests = [], probabilities }, after, legend) {
  let start = 0;
  const placed = tests.map((test) => ({
    ...test,
    first: (start += test.outcomes.length) - test.outcomes.length,
  }));
  const useful = placed.filter((test) => test.bits > LEAST_BITS).slice(0, MOST_TESTS);
  if (!useful.length) return h("p.soft", "No test that is left would tell anything.");
  const most = Math.max(...useful.map((test) => test.bits));
  const hasCosts = tests.some((test) => test.cost !== 1);

  function results({ variable, outcomes, first }) {
    const all = outcomes.map((state, at) => ({
      state,
      at: first + at,
      chance: probabilities[first + at],
    }));
    const likely = all
      .filter((each) => each.chance > 0)
      .sort((one, other) => other.chance - one.chance);
    return likely
      .slice(0, MOST_OUTCOMES)
      .sort((one, other) => one.at - other.at)
      .map(({ state, at, chance }) => {
        const title = `Observe this result, which has a chance of ${percentage(chance)}`;
        const onclick = () => toggleState(variable, state);
        return h(
          "button.small",
          { title, onclick },
          state,
          after && h("b", ` → ${percentage(after(at))}`),
        );
      });
  }

  const rows = useful.map((test) => {
    const cost = hasCosts && h("span.soft", ` · costs ${number(test.cost)}`);
    const worth = [`${number(test.bits, 2)} bits`, cost];
    return [
      bar(test.bits / most, variableLink(model, test.variable), worth),
      h("div.results", results(test)),
    ];
  });
  const ranking = hasCosts ? "; the best tells most for its cost" : "";
  return [
    rows,
    h("p.aside", `Bits measure how much a test is expected to tell${ranking}. `, legend),
  ];
}
