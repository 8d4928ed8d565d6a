// Shows the parts of the page that the state calls for.

import { $, count, setText } from "./dom.js";
import { act, call, dismiss, refresh, watch } from "./server.js";
import "./opening.js";
import "./viewer.js";
import "./timeline.js";
import "./keyframes.js";
import "./people.js";
import "./order.js";
import "./renders.js";

let hasKeyframes = false;

watch(({ clip, renders }) => {
  const changed = $("#stage").hidden === Boolean(clip) && !($("#start").hidden && $("#stage").hidden);
  $("#start").hidden = Boolean(clip);
  for (const part of ["#stage", "#faces", "#order", "#clip-title", "#close-clip"]) $(part).hidden = !clip;
  $("#results").hidden = !renders.length;
  $("aside").hidden = !clip && !renders.length;
  if (changed) $(clip ? ".person .portrait" : "#choose-clip")?.focus({ preventScroll: true });
  if (!clip) return;
  const frames = clip.last - clip.first + 1;
  const facts = [clip.size.join(" × "), ...(frames > 1 ? [count(frames, "frame"), `${+clip.rate.toFixed(3)} fps`] : [])];
  setText($("#clip-name"), clip.name);
  setText($("#clip-facts"), facts.join(" · "));
  hasKeyframes = clip.setAside || clip.keyframes.some(([, kind]) => kind !== "suggested");
});

$("#close-clip").onclick = (event) => {
  if (hasKeyframes && !confirm("This clip's keyframes will be forgotten. Open another clip?")) return;
  act(event.currentTarget, () => call("close_clip"));
};

$("#problem button").onclick = dismiss;
addEventListener("keydown", (event) => event.key === "Escape" && dismiss());
// A file that is dropped beside its target would take the place of the page.
for (const kind of ["dragover", "drop"]) addEventListener(kind, (event) => event.preventDefault());
// Another tab may have changed things.
document.addEventListener("visibilitychange", () => document.hidden || refresh());
refresh();
