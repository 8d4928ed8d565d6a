// The frame that the page is on. It outlasts a reload.

import { watch } from "./server.js";

const listeners = [];
export let clip = null;
export let frame = 0;

/** `listener` hears of every move, and of every change to the clip. */
export const follow = (listener) => listeners.push(listener);

export const isCast = () => clip.people.some((person) => person.face);
export const within = (spans) => spans.some(([first, last]) => first <= frame && frame <= last);

export function goTo(number) {
  frame = Math.min(Math.max(Math.round(number), clip.first), clip.last);
  sessionStorage.setItem(clip.id, frame);
  listeners.forEach((listener) => listener());
}

watch((state) => {
  const opened = state.clip?.id !== clip?.id;
  clip = state.clip;
  if (clip) goTo(opened ? (sessionStorage.getItem(clip.id) ?? clip.people[0]?.frames[0][0] ?? clip.first) : frame);
});
