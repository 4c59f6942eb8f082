// Calls by the Connect protocol, in JSON.

import { askForToken, token } from "./token.js";

const PAGE_SIZE = 1000;

export class CallError extends Error {
  constructor({ code, message, details }) {
    super(message);
    const info = details?.[0]?.debug;
    this.code = code;
    this.isImpossible = info?.reason === "IMPOSSIBLE_EVIDENCE";
    this.isUndetermined = info?.reason === "NOT_IDENTIFIABLE";
    /** Of impossible evidence: the variables whose findings cannot hold together. */
    this.findings = JSON.parse(info?.metadata?.findings ?? "[]");
  }
}

/** Relative, so that a proxy may serve the explorer under a path. */
export const urlOf = (method) => new URL(`beliefd.v1.${method}`, location.href).href;

/** `call("GraphService/Describe", {model}, signal)` */
export function call(method, request, signal, seconds) {
  const headers = { "Content-Type": "application/json" };
  if (seconds) headers["Connect-Timeout-Ms"] = 1000 * seconds;
  return post(urlOf(method), headers, JSON.stringify(request), signal);
}

/** The entries of a listing's `field`, from all of its pages. */
export async function list(method, request, field, signal) {
  const entries = [];
  let pageToken = "";
  do {
    const page = await call(method, { ...request, pageSize: PAGE_SIZE, pageToken }, signal);
    entries.push(...(page[field] ?? []));
    pageToken = page.nextPageToken;
  } while (pageToken);
  return entries;
}

export function upload(file, options) {
  const query = new URLSearchParams({ name: file.name, ...options });
  const headers = { "Content-Type": "application/octet-stream" };
  return post(`${urlOf("ModelService/UploadModel")}?${query}`, headers, file);
}

async function post(url, headers, body, signal) {
  for (;;) {
    const sent = token();
    if (sent) headers.Authorization = `Bearer ${sent}`;
    const [isAnswered, content] = await exchange(url, { method: "POST", headers, body, signal });
    if (isAnswered) return content;
    const mayRetry =
      content.code === "unauthenticated" &&
      (token() !== sent || (await askForToken({ wasRefused: Boolean(sent) })));
    if (!mayRetry) throw new CallError(content);
  }
}

async function exchange(url, options) {
  try {
    const response = await fetch(url, options);
    return [response.ok, await response.json()];
  } catch {
    throw new CallError({ code: "unavailable", message: "check that it is still running" });
  } finally {
    options.signal?.throwIfAborted();
  }
}
