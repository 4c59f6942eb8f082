// The case: what is observed and what is set, as the user changes it and as requests carry it.

import { currentView, go } from "./address.js";

/** Chooses a state, or takes it back. With `isAdded` it joins the states that are still possible. */
export function toggleState(name, state, { isAction = false, isAdded = false } = {}) {
  const finding = currentView().findings.get(name);
  const chosen = (finding?.isAction === isAction && finding.states) || [];
  const others = chosen.filter((each) => each !== state);
  let states = others.length < chosen.length && !others.length ? [] : [state];
  if (isAdded && !isAction) states = others.length < chosen.length ? others : [...chosen, state];
  setFinding(name, states.length ? { isAction, states } : null);
}

/** `null` takes it back. */
export function setFinding(name, finding) {
  const { findings } = currentView();
  if (finding) findings.set(name, finding);
  else findings.delete(name);
  go({ findings });
}

export const clearFindings = () => go({ findings: new Map() });

/** The findings in the model's own spelling, since the server also takes another letter case. */
export function respelt(model, findings) {
  const declared = [...findings].map(([spelling, finding]) => {
    const name = match(spelling, [...model.variables.keys()]);
    const own = model.variables.get(name)?.states ?? [];
    const states = finding.states?.map((state) => match(state, own));
    return [name, states ? { ...finding, states } : finding];
  });
  const merged = new Map(declared);
  return merged.size === findings.size ? merged : findings; // the server names what is given twice
}

function match(spelling, names) {
  if (names.includes(spelling)) return spelling;
  const loosely = (name) => name.trim().normalize("NFD").toLowerCase();
  const alike = names.filter((name) => loosely(name) === loosely(spelling));
  return alike.length === 1 ? alike[0] : spelling;
}

/** Whether it leaves its variable one value. */
export const isDefinite = (finding) => Boolean(finding) && !(finding.states?.length > 1);

export const valueOf = (finding) => finding.states?.join(" or ") ?? String(finding.number);

export const describe = (model, name, finding) => `${model.titleOf(name)} = ${valueOf(finding)}`;

/** The `evidence` and `do` of a request. */
export function conditions(view) {
  const messages = (areActions) =>
    [...view.findings].filter(([, finding]) => finding.isAction === areActions).map(toMessage);
  return { evidence: messages(false), do: messages(true) };
}

/** What every question about the case starts from. */
export const caseRequest = (model, view) => ({ model: model.exact, ...conditions(view) });

function toMessage([variable, { states, number }]) {
  if (!states) return { variable, number };
  return states.length > 1 ? { variable, oneOf: { states } } : { variable, state: states[0] };
}
