// The first screen: from a file, or a name on disk, to a tracked clip.

import { $, acceptDrops, pickFiles, setText, showProgress } from "./dom.js";
import { act, call, complain, isBusy, upload, watch } from "./server.js";

const card = $("#opening");
let uploading = null;

const colorspace = () => $("#colorspace").value.trim();

function show(task) {
  const [wasShown, hadFocus] = [!card.hidden, $("#start").contains(document.activeElement)];
  card.hidden = !task;
  $("#choices").hidden = Boolean(task);
  if (hadFocus && wasShown === card.hidden) $(task ? "#opening button" : "#choose-clip").focus();
  if (!task) return;
  setText($(".name", card), task.name);
  showProgress(card, task);
}

function openFiles(files) {
  if (!card.hidden) return;
  act($("#choices"), async () => {
    const progress = (sent, all) =>
      show({ name: files[0].name, stage: "Copying, in MB", done: Math.ceil(sent / 1e6), total: Math.ceil(all / 1e6) });
    uploading = new AbortController();
    progress(0, 0);
    const uploads = await upload(files, { progress, signal: uploading.signal }).finally(() => (uploading = null));
    await call("open_upload", { uploads, colorspace: colorspace() });
  });
}

watch(({ opening, home }) => {
  setText($("#home"), home);
  if (!uploading) show(isBusy(opening) ? opening : null);
  if (opening?.state === "failed") {
    complain(new Error(opening.error));
    call("close_clip"); // so that it is said once
  }
});

acceptDrops($("#start"), openFiles, $("#drop-clip"));
$("#choose-clip").onclick = () => pickFiles(openFiles);
$("#open-demo").onclick = () => act($("#choices"), () => call("open_demo"));
$("button", card).onclick = (event) => (uploading ? uploading.abort() : act(event.currentTarget, () => call("close_clip")));
$("#on-disk").onsubmit = (event) => {
  event.preventDefault();
  act($("#choices"), () => call("open_on_disk", { path: $("#path").value, colorspace: colorspace() }));
};
$("#path").onfocus = $("#path").oninput = async () => {
  const entries = await call("entries", { typed: $("#path").value }).catch(() => []);
  $("#entries").replaceChildren(...entries.map((entry) => new Option("", entry)));
};
