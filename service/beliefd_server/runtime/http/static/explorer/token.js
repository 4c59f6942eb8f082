// The bearer token. It lives in this tab's session storage, and so in no address.

import { byId } from "./dom.js";

const KEY = "beliefd-token";
let asking = null;

export const token = () => sessionStorage.getItem(KEY);

/** Resolves to whether one was given. Calls that are refused together share one question. */
export function askForToken({ wasRefused = false } = {}) {
  const dialog = byId("token-dialog");
  asking ??= new Promise((resolve) => {
    dialog.onclose = () => {
      const isGiven = dialog.returnValue === "given";
      if (isGiven) sessionStorage.setItem(KEY, byId("token").value.trim());
      byId("token").value = dialog.returnValue = "";
      asking = null;
      resolve(isGiven);
    };
    byId("token-refused").hidden = !wasRefused;
    dialog.showModal();
  });
  return asking;
}
