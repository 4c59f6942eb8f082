// A failed call, as words that say what happened and buttons that say what to do.

import { refresh } from "./address.js";
import { button, h } from "./dom.js";
import { sentence } from "./format.js";
import { CallError } from "./rpc.js";
import { askForToken, token } from "./token.js";

const HEADINGS = {
  unauthenticated: "This server needs a token",
  permission_denied: "You are not allowed to do this",
  not_found: "The server has no such model",
  unavailable: "The server is not answering",
  deadline_exceeded: "This took too long",
  resource_exhausted: "This is too large to work out",
};

/** Anything but a `CallError` is an abort or a fault of this page, and is thrown on. */
export function problem(error, { heading, text, actions = [], retry = refresh } = {}) {
  if (!(error instanceof CallError)) throw error;
  const enter = (label) => button(label, async () => (await askForToken()) && retry());
  if (error.code === "unauthenticated") {
    [text, actions] = ["Ask whoever runs it for one.", [enter("Enter a token")]];
  } else if (error.code === "permission_denied") {
    actions = [enter("Enter a token")];
  } else if (error.code === "not_found" && token()) {
    actions = [enter("Enter another token"), ...actions]; // a token may see only some models
  } else if (["unavailable", "deadline_exceeded", "internal"].includes(error.code)) {
    actions = [button("Try again", () => retry()), ...actions];
  }
  heading = HEADINGS[error.code] ?? heading;
  return h(
    "div.problem",
    heading && h("strong", heading),
    h("p", text ?? sentence(error.message)),
    actions.some(Boolean) && h("div.actions", actions),
  );
}
