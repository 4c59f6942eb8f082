// An influence diagram's best decision, and the policy for each that is still open.

import { h } from "../dom.js";
import { caseRequest, toggleState } from "../findings.js";
import { number } from "../format.js";
import { call } from "../rpc.js";
import { axisOf, bar, tableOver, variableLink } from "./parts.js";

export const decision = {
  async answer(context) {
    const { model, view, signal } = context;
    const answer = await call("DecisionService/Solve", caseRequest(model, view), signal);
    const { policies = [], expectedUtility } = answer;
    return [
      policies.length ? nextDecision(model, answer) : h("h3", "No decision is left to take"),
      h("p", "Expected utility of the best strategy: ", h("b", number(expectedUtility, 6))),
      policies.filter((each, at) => at > 0 || each.known).map((each) => policy(context, each)),
    ];
  },
};

function nextDecision(model, { policies: [{ decision, known }], options = [], best }) {
  const finite = options.map(Number).filter(Number.isFinite);
  const [low, high] = [Math.min(0, ...finite), Math.max(...finite)];
  const rows = options.map(Number).map((utility, at) => {
    const option = decision.states[at];
    const isAllowed = Number.isFinite(utility);
    const value = isAllowed ? number(utility, 6) : "forbidden";
    const onclick = () => toggleState(decision.variable, option);
    return h(
      "div.state",
      bar((utility - low) / (high - low), option, value, option === best ? "for" : "plain"),
      h("button.small", { "aria-label": `Take ${option}`, disabled: !isAllowed, onclick }, "Take"),
    );
  });
  return [
    h("h3", "The next decision: ", variableLink(model, decision.variable)),
    best && h("p.large", h("span.soft", known ? "Best for now: " : "Best: "), best),
    rows,
    h(
      "p.aside",
      "The expected utility of taking each option now.",
      known && " What is still to be observed may change the choice: see the policy.",
    ),
  ];
}

function policy(context, { decision, known = [], codes }) {
  const axes = known.map((domain) => axisOf(context, domain.variable));
  const bytes = Uint8Array.from(atob(codes), (letter) => letter.charCodeAt(0));
  const isWide = bytes.length > axes.reduce((product, axis) => product * axis.states.length, 1);
  const codeAt = (row) => (isWide ? bytes[2 * row] + 256 * bytes[2 * row + 1] : bytes[row]);
  const cellsAt = (row) => [h("td.value", h("b", decision.states[codeAt(row) - 1] ?? "–"))];
  return [
    h("h4", "Policy for ", variableLink(context.model, decision.variable)),
    tableOver(axes, ["best option"], cellsAt),
  ];
}
