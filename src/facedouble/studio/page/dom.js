// Small helpers for the page. All text goes in as text, never as markup.

export const $ = (selector, within = document) => within.querySelector(selector);
export const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

/** Leaves unchanged text alone, so that a selection in it survives. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Keeps one child for each item, and never rebuilds one, so that the focus stays where it is. */
export function syncList(list, template, items, keyOf, wire, update) {
  const keys = items.map((item) => String(keyOf(item)));
  for (const child of [...list.children]) if (!keys.includes(child.dataset.key)) child.remove();
  items.forEach((item, index) => {
    let child = list.children[index];
    if (child?.dataset.key !== keys[index]) {
      child = list.insertBefore(template.content.firstElementChild.cloneNode(true), child ?? null);
      child.dataset.key = keys[index];
      wire(child, item);
    }
    update(child, item);
  });
}

export function pickFiles(take) {
  const picker = $("#picker");
  picker.value = "";
  picker.onchange = () => picker.files.length && take([...picker.files]);
  picker.click();
}

export function acceptDrops(target, take, lit = target) {
  target.addEventListener("dragover", () => lit.classList.add("dropping"));
  target.addEventListener("dragleave", () => lit.classList.remove("dropping"));
  target.addEventListener("drop", (event) => {
    lit.classList.remove("dropping");
    if (event.dataTransfer.files.length) take([...event.dataTransfer.files]);
  });
}

export const count = (number, thing) => `${number} ${thing}${number === 1 ? "" : "s"}`;

export function showProgress(card, task) {
  const bar = $("progress", card);
  bar.max = task.total || 1;
  bar.value = task.done;
  const left = Math.ceil(task.secondsLeft);
  const time = left < 90 ? `${left} s` : `${Math.round(left / 60)} min`;
  const parts = [task.total ? `${task.stage}: ${task.done} of ${task.total}` : `${task.stage}…`];
  setText($(".status", card), [...parts, ...(left ? [`${time} left`] : [])].join(" · "));
}
