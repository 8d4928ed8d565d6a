// The render's settings, and the command line that they come to.

import { $, $$, setText } from "./dom.js";
import { clip, isCast } from "./playhead.js";
import { act, call, complain, isBusy, watch } from "./server.js";

let commandFor;

const settings = () => ({
  engine: $("#engines :checked").value,
  checkpoint: $("#checkpoint").value,
  passes: $("#passes").checked,
  lossless: $("#lossless").checked,
});

async function showCommand() {
  const asked = JSON.stringify([clip.id, clip.version, settings()]);
  if (asked === commandFor) return;
  commandFor = asked;
  setText($("#engine-name"), settings().engine);
  const line = isCast() ? await call("command", settings()).catch((error) => `# ${error.message}`) : "# Give someone a face first.";
  // It shows as a flag to a line, and copies as one line.
  const flags = line.split(/(?= --)/).map((textContent) => Object.assign(document.createElement("span"), { textContent }));
  if (asked === commandFor) $("#command").replaceChildren(...flags);
}

/** Only when asked for, as finding out loads PyTorch. */
async function checkEngines() {
  for (const note of $$("#engines small")) setText(note, "Checking…");
  const faults = await call("engines", { checkpoint: $("#checkpoint").value }).catch(complain);
  for (const option of $$("#engines input")) {
    const [fault, note] = [faults ? faults[option.value] : option.value !== "mesh" && "Not checked.", $("small", option.parentNode)];
    option.disabled = Boolean(fault);
    if (fault && option.checked) $("#engines [value=mesh]").checked = true;
    setText(note, fault || note.dataset.about);
  }
  if (clip) showCommand();
}

watch(({ renders }) => {
  if (!clip) return;
  $("#render").disabled = !isCast();
  setText($("#render"), renders.some(isBusy) ? "Queue another render" : "Render");
  showCommand();
});

$("#settings").onchange = showCommand;
$("#settings").onsubmit = async (event) => {
  event.preventDefault();
  await act($("#render"), () => call("render", settings()));
  $("#renders li:last-child")?.scrollIntoView({ block: "nearest" });
};
$("#engine-choice").ontoggle = ({ target }) => target.open && checkEngines();
$("#checkpoint").onchange = checkEngines;
$("#checkpoint").onkeydown = (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault(); // it would start a render
  checkEngines();
};
$("#copy").onclick = async ({ target }) => {
  await navigator.clipboard.writeText($("#command").textContent);
  setText(target, "Copied");
};
$("#copy").onblur = ({ target }) => setText(target, "Copy");
