// The picture: before and after under a wipe, or the matte.

import { $, $$ } from "./dom.js";
import { clip, follow, frame, isCast } from "./playhead.js";
import { call, complain } from "./server.js";

const viewer = $("#viewer");
let clipId, shown, loading;

const view = () => (isCast() ? $("#views :checked").value : "before");
const wanted = () => clip && [clip.id, clip.version, frame, view() === "matte"].join();

async function loaded(old, url) {
  const picture = Object.assign(new Image(), { id: old.id, alt: old.alt, src: url, draggable: false });
  await picture.decode();
  return [old, picture];
}

/** One request at a time, for wherever the playhead is by then, so that a fast scrub builds no backlog. */
async function catchUp() {
  if (loading) return;
  loading = true;
  while (clip && shown !== wanted()) {
    shown = wanted();
    const [number, { id, version }, matte] = [frame, clip, view() === "matte"];
    viewer.classList.add("stale");
    try {
      const urls = await call("pictures", { frame: number, matte });
      const pairs = await Promise.all([loaded($("#before"), urls.before), loaded($("#after"), urls.after)]);
      if (id !== clip?.id) continue;
      for (const [old, picture] of pairs) old.replaceWith(picture);
      Object.assign(viewer.dataset, { frame: number, version, matte });
    } catch (error) {
      if (id === clip?.id) complain(error);
    }
  }
  viewer.classList.remove("stale");
  if (clip) viewer.dataset.view = view();
  loading = false;
}

function moveWipe() {
  viewer.style.setProperty("--wipe", `${$("#wipe").value}%`);
}

follow(() => {
  if (clip.id !== clipId) {
    clipId = clip.id;
    for (const picture of $$("img", viewer)) picture.removeAttribute("src");
    $("#screen").style.setProperty("--aspect", clip.shownSize[0] / clip.shownSize[1]);
    const [x, , width] = clip.people[0]?.box ?? [0, 0, clip.size[0]];
    $("#wipe").value = (100 * (x + width / 2)) / clip.size[0]; // down the middle of the first face
    moveWipe();
  }
  $("#views").disabled = !isCast();
  catchUp();
});

$("#wipe").oninput = moveWipe;
$("#views").onchange = catchUp;
