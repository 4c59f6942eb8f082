// The findings, each of which can be taken back.

import { canUndo, undo } from "../address.js";
import { byId, fill, h } from "../dom.js";
import { clearFindings, setFinding, valueOf } from "../findings.js";
import { variableLink } from "./parts.js";

byId("undo").onclick = undo;
byId("clear").onclick = clearFindings;

export function showCase(model, view) {
  byId("undo").disabled = !canUndo();
  byId("clear").disabled = !view.findings.size;
  const chips = [...view.findings].map(([name, finding]) => chip(model, name, finding));
  const hint = model.isDynamic
    ? "A dynamic network takes a sequence of cases, so none can be entered here."
    : `Nothing is known yet. Click a state${model.isMixed ? " or a curve" : ""} to observe it.`;
  fill(byId("findings"), chips.length ? chips : h("li.soft", hint));
}

function chip(model, name, finding) {
  const label = `Remove ${model.titleOf(name)}`;
  const onclick = () => setFinding(name, null);
  return h(
    `li.chip.${finding.isAction ? "set" : "observed"}`,
    h(
      "span",
      finding.isAction && "set ",
      variableLink(model, name),
      " = ",
      h("b", valueOf(finding)),
    ),
    h("button", { "aria-label": label, title: label, onclick }, "×"),
  );
}
