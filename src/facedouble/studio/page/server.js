// Calls to the studio's server, which holds all of the state.

import { $, setText } from "./dom.js";

const GONE = "The studio has stopped. Start it again with: facedouble studio";
const BUSY_POLL = 300; // ms between looks at work in progress

const watchers = [];
let timer;
let asked = 0;

export async function call(name, args = {}) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" } };
  const body = JSON.stringify({ data: [args] });
  const response = await fetch(`gradio_api/run/${name}`, { ...request, body }).catch(() => null);
  if (!response?.ok) throw new Error(GONE);
  const [answer] = (await response.json()).data;
  if (answer.error) throw new Error(answer.error);
  return answer.value;
}

/** `fetch` can't say how far an upload has got. */
export function upload(files, { progress, signal } = {}) {
  const form = new FormData();
  files.forEach((file, index) => form.append("files", file, String(index)));
  const request = new XMLHttpRequest();
  signal?.addEventListener("abort", () => request.abort());
  return new Promise((resolve, reject) => {
    request.upload.onprogress = (event) => progress?.(event.loaded, event.total);
    request.onloadend = () => {
      if (request.status === 200) resolve(JSON.parse(request.response).map((stored, at) => ({ stored, name: files[at].name })));
      else if (signal?.aborted) reject(signal.reason);
      else reject(new Error(`${files[0].name}: it could not be uploaded. Drop files, not a folder, and check for free disk space.`));
    };
    request.open("POST", "gradio_api/upload");
    request.send(form);
  });
}

export const watch = (watcher) => watchers.push(watcher);

export async function refresh() {
  const turn = ++asked;
  clearTimeout(timer);
  const state = await call("state").catch(complain);
  if (!state || turn !== asked) return;
  watchers.forEach((watcher) => watcher(state));
  if ([state.opening, ...state.renders].some(isBusy)) timer = setTimeout(refresh, BUSY_POLL);
}

export const isBusy = (task) => ["waiting", "running"].includes(task?.state);

/** Does something for the user, with `element` shown as busy, and then shows the outcome. */
export async function act(element, action) {
  if (element.ariaBusy === "true") return;
  dismiss();
  element.ariaBusy = "true";
  await action().catch(complain);
  await refresh();
  element.ariaBusy = null;
}

export function complain(error) {
  if (error.name === "AbortError") return;
  $("#problem").hidden = false;
  setText($("#problem p"), error.message);
}

export function dismiss() {
  $("#problem").hidden = true;
  setText($("#problem p"), "");
}
