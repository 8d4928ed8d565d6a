// A card for each person, on which they are given a face.

import { $, acceptDrops, pickFiles, setText, syncList } from "./dom.js";
import { clip, goTo, within } from "./playhead.js";
import { act, call, upload, watch } from "./server.js";

const MOST_SPANS = 3;

function wire(card, { number, frames, thumbnail }) {
  const give = (name, more = async () => ({})) =>
    act(card, async () => {
      await call(name, { person: number, ...(await more()) });
      if (!within(frames)) goTo(frames[0][0]);
    });
  const givePortraits = (files) => give("give_portrait", async () => ({ uploads: await upload(files) }));
  card.ariaLabel = `Person ${number}`;
  $(".actor", card).src = thumbnail;
  $(".portrait", card).onclick = $(".new", card).onclick = () => pickFiles(givePortraits);
  $(".synthetic", card).onclick = () => give("give_synthetic");
  $(".leave", card).onclick = () => {
    $(".portrait", card).focus();
    act(card, () => call("leave_alone", { person: number }));
  };
  acceptDrops(card, givePortraits);
}

function update(card, { number, frames, face, portrait, picture }) {
  const synthetic = face && !portrait;
  const spans = frames.slice(0, MOST_SPANS).map(([first, last]) => (first === last ? first : `${first}–${last}`));
  const where = `Frames ${spans.join(", ")}${frames.length > MOST_SPANS ? " and more" : ""}`;
  card.classList.toggle("cast", Boolean(face));
  setText($(".name", card), `Person ${number}`);
  setText($(".face", card), synthetic ? face.replace("synthetic:", "Synthetic face ") : face || "Keeps their own face");
  setText($(".frames", card), clip.first === clip.last ? "" : picture ? `${where}; may be a photo` : where);
  setText($(".synthetic", card), synthetic ? "Another face" : "Synthetic face");
  $(".portrait", card).classList.toggle("primary", !clip.people.some((person) => person.face));
  $(".leave", card).hidden = !face;
  const thumbnail = $(".new img", card);
  thumbnail.hidden = !portrait;
  if (portrait && thumbnail.getAttribute("src") !== portrait) thumbnail.src = portrait;
}

watch(() => {
  if (!clip) return;
  syncList($("#people"), $("#person"), clip.people, (person) => `${clip.id} ${person.number}`, wire, update);
  $("#nobody").hidden = clip.people.length > 0;
  setText($("#notes"), clip.notes.join(" ").replaceAll(/`(.*?)`/g, "“$1”"));
});
