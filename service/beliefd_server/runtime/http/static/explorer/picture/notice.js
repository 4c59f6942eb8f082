// Why the picture does not answer the case, and the ways out.

import { adjust, canUndo, go, undo } from "../address.js";
import { button } from "../dom.js";
import { clearFindings, describe, setFinding } from "../findings.js";
import { listing } from "../format.js";
import { problem } from "../problems.js";

export function notice(error, model, view) {
  const takeBack = canUndo()
    ? button("Undo", undo)
    : view.findings.size > 0 && button("Clear the case", clearFindings);
  if (error.isImpossible) return impossible(error, model, view, takeBack);
  if (error.isUndetermined && view.findings.size) return undetermined(error, model, view, takeBack);
  const isHard = ["resource_exhausted", "deadline_exceeded"].includes(error.code);
  const isLost = view.around && !model.variables.has(view.around);
  const actions = [
    takeBack,
    isHard && view.depth !== "1" && button("Show fewer variables", () => adjust({ depth: "1" })),
    !(view.bars || view.findings.size || isLost) &&
      button("Show the graph alone", () => go({ bars: "off" })),
    isLost && button("Start elsewhere", () => go({ around: "", depth: "" })),
    ...removals(
      [...view.findings.keys()].filter((name) => !model.variables.has(name)),
      model,
    ),
  ];
  return problem(error, { heading: "This case has no answer", actions });
}

function impossible(error, model, view, takeBack) {
  const names = error.findings.filter((name) => view.findings.has(name));
  const clash = listing(names.map((name) => describe(model, name, view.findings.get(name))));
  const isActing = [...view.findings.values()].some((finding) => finding.isAction);
  const verdict = names.length > 1 ? "never occur together" : "never occurs";
  const text = `In this model, ${clash} ${verdict}${isActing ? ", given what is set" : ""}.`;
  return problem(error, {
    heading: "This evidence is impossible",
    // In a diagram the policy may be the cause, which only the server's message says.
    text: names.length && !model.isDiagram ? text : undefined,
    actions: [takeBack, ...removals(names, model)],
  });
}

function undetermined(error, model, view, takeBack) {
  const actions = [...view.findings.keys()].filter((name) => view.findings.get(name).isAction);
  return problem(error, {
    heading: "The data behind this model cannot tell what acting would do",
    actions: [takeBack, ...removals(actions, model)],
  });
}

const removals = (names, model) =>
  names.map((name) => button(`Remove ${model.titleOf(name)}`, () => setFinding(name, null)));
