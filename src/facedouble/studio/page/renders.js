// The queue of renders, and the player.

import { $, $$, setText, showProgress, syncList } from "./dom.js";
import { act, call, isBusy, watch } from "./server.js";

const player = $("#player");
const video = $("video", player);

const size = (bytes) => (bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(1)} GB`);

function outcome({ state, error, missed }) {
  if (state === "done") return missed ? "Done, but some frames were missed. The summary lists them." : "Done, and labelled as synthetic.";
  return { waiting: "Waiting its turn", cancelled: "Cancelled", failed: error }[state];
}

function play({ name, proxy }) {
  setText($("#player-name"), name);
  video.src = proxy;
  player.showModal();
  video.play().catch(() => {}); // closing the player at once interrupts it
}

function update(card, render) {
  const { number, state, downloads = {} } = render;
  card.dataset.state = state;
  setText($(".name", card), render.name);
  setText($(".faces", card), `Render ${number} · ${render.faces}`);
  setText($(".end", card), isBusy(render) ? "Cancel" : "Remove");
  $(".end", card).onclick = (event) => {
    if (state === "done" && !confirm(`Remove ${render.name}? It is kept only if you have downloaded it.`)) return;
    if (!isBusy(render)) $("#render").focus({ preventScroll: true }); // as this button is about to go
    act(event.currentTarget, () => call(isBusy(render) ? "cancel" : "discard", { number }));
  };
  $("progress", card).hidden = state !== "running";
  if (state === "running") showProgress(card, render);
  else setText($(".status", card), outcome(render));
  $(".status", card).role = state === "running" ? null : "status";
  $(".status", card).classList.toggle("bad", state === "failed" || Boolean(render.missed));
  for (const part of $$(".result", card)) part.hidden = state !== "done";
  setText($(".summary", card), render.summary?.join("\n") ?? "");
  $(".play", card).onclick = () => play(render);
  for (const link of $$("a", card)) {
    const file = downloads[link.dataset.kind];
    link.hidden = !file;
    if (file) Object.assign(link, { href: file.url, download: file.name, title: `${file.name}, ${size(file.bytes)}` });
  }
}

watch(({ renders }) => {
  syncList($("#renders"), $("#render-card"), renders, (render) => render.number, () => {}, update);
});

$("button", player).onclick = () => player.close();
player.onclose = () => video.pause();
