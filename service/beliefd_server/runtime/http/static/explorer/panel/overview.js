// The first tab: what the last change did, the likeliest faults, and how to go on.

import { h } from "../dom.js";
import { caseRequest } from "../findings.js";
import { count, percentage } from "../format.js";
import { largestMoves } from "../picture/movement.js";
import { currentSvg } from "../picture/stage.js";
import { call } from "../rpc.js";
import { bestTests, whyNoTests } from "./next-test.js";
import { bar, variableLink } from "./parts.js";

const MOST_LISTED = 6;

export const moves = {
  title: "What the last change moved most",
  reads: ["around", "depth", "bars"],
  answer({ model }) {
    const rows = largestMoves()
      .slice(0, MOST_LISTED)
      .map(({ name, state, from, to }) => {
        const value = [h("span.soft", `${percentage(from)} → `), percentage(to)];
        return bar(to, [variableLink(model, name), ` = ${state}`], value);
      });
    return currentSvg() && rows.length > 0 && rows;
  },
};

export const faults = {
  title: "Likeliest faults",
  suits: ({ model }) => model.faults.length > 0,
  unavailable: ({ model }) => whyNoTests(model),
  async answer({ model, view, signal }) {
    const answer = await call(
      "DiagnosisService/ValueOfInformation",
      caseRequest(model, view),
      signal,
    );
    const rows = (answer.faults ?? [])
      .slice(0, MOST_LISTED)
      .map(({ variable, state, probability }) =>
        bar(probability, [variableLink(model, variable), ` = ${state}`], percentage(probability)),
      );
    return [rows, h("h3", "Best next test"), bestTests(model, answer)];
  },
};

export const guide = {
  title: "This model",
  answer({ model }) {
    const arcs = [...model.variables.values()].reduce((sum, each) => sum + each.parents.length, 0);
    const sizes = [
      count(model.variables.size, "variable"),
      count(arcs, "arc"),
      count(model.freeParameters, "free parameter"),
    ];
    const tip = (term, ...words) => [h("dt", term), h("dd", words)];
    const key = (name) => h("kbd", name);
    const aboutFindings = [
      tip(
        "Observe",
        "Click a state, and again to take it back. ",
        key("Shift"),
        " allows several.",
      ),
      tip(
        "Intervene",
        "Make a state so, whatever its causes: switch above, or hold ",
        key("Alt"),
        ".",
      ),
    ];
    return [
      h("p", sizes.join(" · ")),
      h(
        "dl",
        !model.isDynamic && aboutFindings,
        tip("Ask why", "Click a variable's name. A double click shows only its neighbours."),
        tip("Move", "Drag and scroll, or use the arrow keys, ", key("+"), " and ", key("−"), "."),
        tip("Search", "Press ", key("/"), "."),
      ),
    ];
  },
};

export const nothingChosen = {
  suits: ({ variable }) => !variable,
  answer: () => h("p.soft", "Click a variable's name in the picture, or find one with the search."),
};
