// The most probable explanation, with what the evidence changed in it first.

import { h } from "../dom.js";
import { caseRequest, isDefinite } from "../findings.js";
import { number, percentage } from "../format.js";
import { call } from "../rpc.js";
import { longTable, needsSequence, variableLink } from "./parts.js";

const SECONDS = 10;

export const explanation = {
  title: "The most probable explanation",
  unavailable: ({ model }) =>
    needsSequence(model) ||
    (!model.hasStates &&
      "An explanation is a combination of states, and every variable here is continuous. " +
        "The means on the cards are the most probable values."),
  async answer({ model, view, signal }) {
    const request = { ...caseRequest(model, view), over: model.explained, method: "METHOD_AUTO" };
    const explain = (more) =>
      call("InferenceService/Mpe", { ...request, ...more }, signal, SECONDS);
    const answer = await explain();
    const states = statesIn(answer);
    const usual = request.evidence.length ? statesIn(await explain({ evidence: [] })) : states;
    const open = [...states.keys()].filter((name) => !isDefinite(view.findings.get(name)));
    if (!open.length)
      return h("p.soft", "Every variable with states is known: nothing is left to explain.");
    const changed = open.filter((name) => states.get(name) !== usual.get(name));
    const same = open.filter((name) => states.get(name) === usual.get(name));
    const list = (names, columns) =>
      longTable(
        ["Variable", ...columns.keys()].map((text) => h("th", text)),
        names.length,
        (at) => {
          const cells = [...columns.values()].map((column) => h("td", column.get(names[at])));
          return h("tr", h("td", variableLink(model, names[at])), cells);
        },
      );
    return [
      h("p.soft", "The one combination of all states that fits the case best.", chanceOf(answer)),
      !answer.proved &&
        h("p.note", `This is the best found in ${SECONDS} seconds. A better one may exist.`),
      changed.length > 0 && [
        h("h4", "Changed by the evidence"),
        list(
          changed,
          new Map([
            ["State", states],
            ["Without evidence", usual],
          ]),
        ),
        same.length > 0 && h("h4", "The rest"),
      ],
      same.length > 0 && list(same, new Map([["State", states]])),
    ];
  },
};

const statesIn = ({ variables = [], explanations: [best] }) =>
  new Map(variables.map((name, at) => [name, best.states[at]]));

function chanceOf({ explanations: [{ probability }] }) {
  if (!probability) return "";
  if (probability >= 0.001) return ` Its probability is ${percentage(probability)}.`;
  return ` Its probability is 1 in ${number((1 / probability).toPrecision(2), 2)}.`;
}
