// Adding, removing and retouching keyframes.

import { $, acceptDrops, count, pickFiles, setText } from "./dom.js";
import { clip, follow, frame, goTo, isCast, within } from "./playhead.js";
import { act, call, upload } from "./server.js";

const ADVICE = {
  none: "To fix the face by hand, download a frame, paint on it, and drop it back here.",
  suggested: "A good frame to retouch: download it, paint on it, and drop it back here.",
  added: "This keyframe holds the face as it was made. Paint from others fades out towards it.",
  retouched: "Your paint stays on the skin from here, and fades towards your other keyframes.",
};

const tools = $("#keyframes .row");
const kindHere = () => clip.keyframes.find(([number]) => number === frame)?.[1] ?? "none";
const isOwn = () => ["added", "retouched"].includes(kindHere());
const showsNewFace = () => clip.people.some((person) => person.face && within(person.frames));

function advice() {
  if (!isCast()) return "Give someone a face to see the swap.";
  const missed = clip.people.find((person) => within(person.missed));
  if (missed) return `Person ${missed.number} may show with their own face on this frame.`;
  if (!showsNewFace()) return "Nobody gets a new face on this frame.";
  if (clip.setAside && !isOwn()) return `Set aside: ${count(clip.setAside, "keyframe")} made with other faces, until those are back.`;
  return ADVICE[kindHere()];
}

follow(() => {
  setText($("#keyframe-status"), advice());
  setText($("#toggle-keyframe"), isOwn() ? "Remove keyframe" : "Add keyframe");
  $("#toggle-keyframe").disabled = $("#download-keyframe").disabled = !showsNewFace();
  $("#upload-keyframe").disabled = !isCast();
});

const putBack = (files) => act(tools, async () => goTo(await call("take_keyframes", { uploads: await upload(files) })));

$("#toggle-keyframe").onclick = () => act(tools, () => call(isOwn() ? "remove_keyframe" : "add_keyframe", { frame }));
$("#download-keyframe").onclick = () =>
  act(tools, async () => {
    const { url, name } = await call("download_keyframe", { frame });
    Object.assign(document.createElement("a"), { href: url, download: name }).click();
  });
$("#upload-keyframe").onclick = () => pickFiles(putBack);
acceptDrops($("#stage"), putBack);
