// The question on the screen, as a program would ask it. No snippet holds the token.

import { conditions } from "../findings.js";
import { chosenTab } from "../panel/tabs.js";
import { urlOf } from "../rpc.js";
import { token } from "../token.js";

export function asPython(model, view) {
  const { evidence, do: actions } = conditions(view);
  const { name, targets, over } = question(model, view);
  const names = targets ?? over;
  const parts = [
    names && (names.length ? `[${names.map(quoted).join(", ")}]` : "None"),
    dict(evidence),
    actions.length && `do=${dict(actions)}`,
  ];
  return [
    "import beliefd",
    "",
    `client = beliefd.Client()  # reads BELIEFD_ADDRESS${token() ? " and BELIEFD_TOKEN" : ""}`,
    `model = client.model(${quoted(model.reference)})`,
    `print(model.${name}(${parts.filter(Boolean).join(", ")}))`,
  ].join("\n");
}

export function asCurl(model, view) {
  const { method, targets = [], over = [] } = question(model, view);
  const fields = Object.entries({ model: model.reference, targets, over, ...conditions(view) });
  const body = JSON.stringify(Object.fromEntries(fields.filter(([, value]) => value.length)));
  return [
    `curl ${shellWord(urlOf(method))}`,
    "-H 'Content-Type: application/json'",
    ...(token() ? ['-H "Authorization: Bearer $BELIEFD_TOKEN"'] : []),
    `-d ${shellWord(body)}`,
  ].join(" \\\n  ");
}

function question(model, view) {
  const [tab, variable] = [chosenTab(model, view), view.variable];
  if (tab === "decision") return { name: "solve", method: "DecisionService/Solve" };
  if (tab === "explanation" && model.hasStates) {
    const call = model.isMixed ? { name: "marginal_map", over: model.explained } : { name: "mpe" };
    return { ...call, method: "InferenceService/Mpe" };
  }
  const chosen = model.variables.get(variable);
  const targets = chosen && chosen.type !== "utility" ? [variable] : [];
  return { name: "posterior", method: "InferenceService/Posterior", targets };
}

function dict(findings) {
  const entries = findings.map(({ variable, state, number, oneOf }) => {
    const value = oneOf ? `{${oneOf.states.map(quoted).join(", ")}}` : quoted(state ?? number);
    return `${quoted(variable)}: ${value}`;
  });
  return `{${entries.join(", ")}}`;
}

/** A string or number in JSON is one in Python too. */
const quoted = (value) => JSON.stringify(value);

const shellWord = (text) => `'${text.replaceAll("'", "'\\''")}'`;
