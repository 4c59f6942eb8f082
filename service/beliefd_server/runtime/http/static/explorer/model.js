// One version of a model, as Describe gives it.

import { call } from "./rpc.js";

const MOST_DRAWN = 250; // the server's limit

let latest = null;

export async function loadModel(reference, signal) {
  if (latest?.reference !== reference) {
    latest = new Model(await call("GraphService/Describe", { model: reference }, signal));
  }
  return latest;
}

class Model {
  constructor({ model, families, freeParameters = 0 }) {
    Object.assign(this, model, { freeParameters });
    this.reference = `${model.id}@${model.version}`;
    /** With the digest, so that all answers on the page come from one content. */
    this.exact = `${this.reference}:${model.digest}`;
    this.variables = new Map(families.map((family) => [family.variable, toVariable(family)]));
    const all = [...this.variables.values()];
    for (const { name, parents } of all) {
      for (const parent of parents) this.variables.get(parent).children.push(name);
    }
    // The parts of a large model often repeat their titles, which a list would not tell apart.
    for (const alike of Map.groupBy(all, (each) => each.title).values()) {
      for (const each of alike.length > 1 ? alike : []) {
        if (each.title !== each.name) each.title += ` (${each.name})`;
      }
    }
    this.isDynamic = all.some((each) => each.previous.length);
    this.isDiagram = all.some((each) => each.type === "decision" || each.type === "utility");
    this.isMixed = all.some((each) => each.type === "continuous");
    /** Too large to draw whole. A tangle of fewer variables is too, once the server has said so. */
    this.isLarge = all.length > MOST_DRAWN;
    this.hasPositions = all.some((each) => each.position);
    /** The variables that an explanation is over; none stands for all. */
    this.explained = this.isMixed ? all.filter((each) => !each.type).map((each) => each.name) : [];
    this.hasStates = all.some((each) => each.states.length);
    this.faults = all.filter((each) => each.role === "fault");
  }

  titleOf(name) {
    return this.variables.get(name)?.title ?? name;
  }

  neighboursOf(name) {
    const { parents = [], children = [] } = this.variables.get(name) ?? {};
    return [...parents, ...children];
  }

  /** Whether they share an edge that the model's data could not direct. */
  isUndirected(one, other) {
    const has = (child, parent) => this.variables.get(child).undirected.includes(parent);
    return has(one, other) || has(other, one);
  }

  statesOf(name) {
    return this.variables.get(name).states;
  }
}

function toVariable(family) {
  const unset = { states: [], parents: [], previous: [], undirected: [], faults: [], type: "" };
  const title = family.title?.trim() || family.variable;
  return { ...unset, ...family, name: family.variable, title, children: [] };
}
