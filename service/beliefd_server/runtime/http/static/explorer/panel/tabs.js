// Which questions a model is offered, and which of them is in front.

import { adjust } from "../address.js";
import { byId } from "../dom.js";

const FOR_ANY_MODEL = ["overview", "variable", "explanation"];

const tabsOf = (model) => (model.isDiagram ? [...FOR_ANY_MODEL, "decision"] : FOR_ANY_MODEL);

export function chosenTab(model, view) {
  if (tabsOf(model).includes(view.tab)) return view.tab;
  if (view.variable) return "variable";
  return model.isDiagram ? "decision" : "overview";
}

export function showTabs(model, view) {
  for (const button of byId("tabs").children) {
    const { tab } = button.dataset;
    button.hidden = !tabsOf(model).includes(tab);
    button.ariaPressed = tab === chosenTab(model, view);
    button.onclick = () => adjust({ tab });
  }
}
