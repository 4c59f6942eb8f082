// The picture. The server draws it, as `beliefd draw` would; this asks for it and puts it up.

import { adjust, currentView, go, refresh } from "../address.js";
import { byId, fill } from "../dom.js";
import { caseRequest, conditions } from "../findings.js";
import { listing, number } from "../format.js";
import { pathEnds } from "../panel/dependence.js";
import { call } from "../rpc.js";
import { cardOf, focusCard, markChosen, markClash, putCards } from "./cards.js";
import { clearMarks, showMovement } from "./movement.js";
import { notice } from "./notice.js";
import { neighbourhood, showScope, startingPoint } from "./scope.js";
import { fitOrReveal } from "./viewport.js";

const canvas = byId("canvas");

/** `request` and `svg` are empty while the picture does not answer the case. */
let shown = { model: null, request: "", svg: "", layout: "" };
let wanted = null;

export const currentSvg = () => shown.svg;

/** Chooses a variable and brings it into sight, if need be by going to its neighbourhood. */
export function visit(variable) {
  wanted = variable;
  const changes = { variable, tab: "variable", state: "", other: "" };
  if (currentView().around && !cardOf(variable)) go({ ...changes, around: variable });
  else adjust(changes);
}

export async function showPicture(model, view, signal) {
  if (shown.model?.id !== model.id) clear();
  if (model.isLarge && !view.around) return adjust({ around: startingPoint(model, view) });
  byId("stage").classList.toggle("graph-only", model.isDynamic);
  showScope(model, view);
  const request = {
    ...caseRequest(model, view),
    ...neighbourhood(model, view),
    between: pathEnds(model, view),
    noBars: view.bars === "off",
    noPositions: view.layout === "layers",
  };
  if (JSON.stringify(request) !== shown.request) {
    canvas.ariaBusy = true;
    shown.request = shown.svg = "";
    try {
      const answer = await call("PictureService/Draw", request, signal);
      put(model, view, answer);
      showMovement(model.id, JSON.stringify([model.exact, conditions(view)]));
      Object.assign(shown, { request: JSON.stringify(request), svg: answer.svg });
      conclude(remarkOn(model, answer), null);
    } catch (error) {
      if (error.code === "resource_exhausted" && !view.around) {
        model.isLarge = true;
        return refresh();
      }
      conclude("", notice(error, model, view));
      if (shown.model !== model) await putBareGraph(model, view, signal);
      markClash(error.findings);
    }
    canvas.ariaBusy = false;
  }
  markChosen(view.variable);
  if (cardOf(wanted)) focusCard(wanted);
  wanted = null;
}

function put(model, view, { svg, variables }) {
  const drawn = new DOMParser().parseFromString(svg, "image/svg+xml").querySelector("g");
  const layout = JSON.stringify([variables, view.layout]);
  clearMarks();
  putCards(drawn, variables, model, view, shown.model === model && layout === shown.layout);
  if (layout !== shown.layout) fitOrReveal(cardOf(view.around || view.variable));
  Object.assign(shown, { model, layout });
}

/** A case that has no answer still leaves the graph to look at. */
async function putBareGraph(model, view, signal) {
  const request = { model: model.exact, ...neighbourhood(model, view), noBars: true };
  try {
    put(model, view, await call("PictureService/Draw", request, signal));
    shown.layout = ""; // cards with bars will be wider
  } catch {
    signal.throwIfAborted();
  }
}

function clear() {
  shown = { model: null, request: "", svg: "", layout: "" };
  putCards(null, []);
  conclude("", null);
}

function conclude(remark, problem) {
  fill(byId("remark"), remark);
  fill(byId("notice"), problem);
  canvas.classList.toggle("unanswered", Boolean(problem));
}

function remarkOn(model, answer) {
  if (model.isDynamic) return "A dynamic network has no bars. It is followed with “beliefd track”.";
  const followed = answer.model.followedPolicy?.map((name) => model.titleOf(name));
  if (followed) return `The bars assume the best policy for ${listing(followed)}.`;
  const [part, whole] = [answer.variables.length, model.variables.size];
  return part < whole
    ? `${part} of ${number(whole)} variables. Double-click a name to go there.`
    : "";
}
