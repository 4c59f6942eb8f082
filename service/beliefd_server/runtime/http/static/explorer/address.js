// The view: all that the page shows, kept in the address's fragment. docs/explorer.md lists it.

const FIELDS = ["model", "tab", "variable", "state", "other", "around", "depth", "bars", "layout"];
const FINDING = /^(see|do)(-number)?\.(.*)$/s;
const UNDO_STEPS = 100;

let listener;

/** Each field is text, "" if unset. `findings` has `{isAction, states | number}` by variable. */
export function currentView() {
  return parse(location.hash);
}

export function onViewChange(show) {
  listener = show;
  addEventListener("hashchange", show);
  show();
}

/** Changes the view, as a step that the back button takes back. */
export function go(changes) {
  const earlier = changes.findings ? [...undoable(), location.hash] : undoable();
  move("pushState", changes, earlier.slice(-UNDO_STEPS));
}

/** Changes the view in place: looking around should not fill the history. */
export function adjust(changes) {
  move("replaceState", changes, undoable());
}

export const canUndo = () => undoable().length > 0;

/** Takes back the last change of the findings, and nothing else. */
export function undo() {
  if (!canUndo()) return;
  move("pushState", { findings: parse(undoable().at(-1)).findings }, undoable().slice(0, -1));
}

export const refresh = () => listener();

export const linkTo = (model) => fragmentOf({ model, findings: [] });

const undoable = () => history.state?.undoable ?? [];

function move(method, changes, undoable) {
  const fragment = fragmentOf({ ...currentView(), ...changes });
  if (fragment !== location.hash) history[method]({ undoable }, "", fragment);
  listener();
}

function parse(fragment) {
  const entries = new URLSearchParams(fragment.slice(1));
  const findings = new Map();
  for (const [key, text] of entries) {
    const [, verb, isNumber, name] = FINDING.exec(key) ?? [];
    if (!verb || !text.trim()) continue;
    const number = isNumber ? Number(text) : NaN; // other text goes to the server, which refuses it
    const value = Number.isFinite(number) ? { number } : { states: entries.getAll(key) };
    findings.set(name, { isAction: verb === "do", ...value });
  }
  return { ...Object.fromEntries(FIELDS.map((key) => [key, entries.get(key) ?? ""])), findings };
}

function fragmentOf(view) {
  const entries = new URLSearchParams(FIELDS.filter((f) => view[f]).map((f) => [f, view[f]]));
  for (const [name, { isAction, states, number }] of view.findings) {
    const key = `${isAction ? "do" : "see"}${states ? "" : "-number"}.${name}`;
    for (const value of states ?? [number]) entries.append(key, value);
  }
  return `#${entries.toString().replaceAll("%40", "@")}`;
}
