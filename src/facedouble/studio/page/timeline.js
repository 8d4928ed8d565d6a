// The timeline, its marks, and the ways of moving along it.

import { $, setText } from "./dom.js";
import { clip, follow, frame, goTo } from "./playhead.js";

const KEYFRAME_TITLES = { suggested: "Suggested keyframe", added: "Your keyframe", retouched: "Retouched keyframe" };

let drawn;

const share = (frames) => `${(100 * frames) / Math.max(clip.last - clip.first, 1)}%`;

/** Each is its frame, its kind and its title. Later ones lie on top. */
function marks() {
  const missed = clip.people.flatMap((person) =>
    person.missed.map(([first, last]) => [first, "missed", `Person ${person.number} missed on frames ${first}–${last}`]));
  return [
    ...clip.keyframes.map(([number, kind]) => [number, kind, `${KEYFRAME_TITLES[kind]} at frame ${number}`]),
    ...clip.shots.slice(1).map(([first]) => [first, "cut", `Cut at frame ${first}`]),
    ...missed,
  ];
}

function markButton([number, kind, title]) {
  // Out of the tab order, as there may be hundreds; the mark buttons and [ ] reach them all.
  const button = Object.assign(document.createElement("button"), { title, ariaLabel: title, tabIndex: -1 });
  button.className = kind;
  button.append(Object.assign(document.createElement("i"), { className: `glyph ${kind}` }));
  button.style.setProperty("--at", share(number - clip.first));
  button.onclick = () => {
    goTo(number);
    $("#scrub").focus({ focusVisible: false });
  };
  return button;
}

function bar(className, [first, last]) {
  const element = Object.assign(document.createElement("i"), { className });
  element.style.setProperty("--at", share(first - clip.first));
  element.style.setProperty("--long", share(last - first + 1));
  return element;
}

function draw() {
  const bars = (className, people, key) => people.flatMap((person) => person[key].map((span) => bar(className, span)));
  $("#marks").replaceChildren(...marks().map(markButton));
  $("#spans").replaceChildren(
    ...bars("seen", clip.people, "frames"),
    ...bars("swapped", clip.people.filter((person) => person.face), "frames"),
    ...bars("missed", clip.people, "missed"),
    ...clip.shots.slice(1).map((shot) => bar("cut", shot)),
  );
  setText($("#last-frame"), `of ${clip.first}–${clip.last}`);
}

function toMark(direction) {
  const gaps = marks().map(([number]) => (number - frame) * direction).filter((gap) => gap > 0);
  goTo(frame + direction * Math.min(...gaps)); // past the last mark, this is the clip's end
}

let placed;
follow(() => {
  const now = JSON.stringify(clip);
  if (now !== drawn) draw();
  drawn = now;
  if (placed === `${clip.id} ${frame}`) return; // a number may be half typed
  placed = `${clip.id} ${frame}`;
  for (const input of [$("#scrub"), $("#frame-number")]) Object.assign(input, { min: clip.first, max: clip.last, value: frame });
});

const MOVES = [
  ["#previous-mark", "[", () => toMark(-1)],
  ["#previous-frame", ",", () => goTo(frame - 1)],
  ["#next-frame", ".", () => goTo(frame + 1)],
  ["#next-mark", "]", () => toMark(1)],
];
for (const [button, , move] of MOVES) $(button).onclick = move;
addEventListener("keydown", (event) => {
  if (!clip || event.metaKey || event.target.matches("[type=text], [type=number], dialog *")) return;
  MOVES.find(([, key]) => key === event.key)?.[2]();
});
$("#scrub").oninput = (event) => goTo(event.target.valueAsNumber);
$("#frame-number").onchange = ({ target }) => {
  if (target.value) goTo(target.valueAsNumber);
  target.value = frame;
};
