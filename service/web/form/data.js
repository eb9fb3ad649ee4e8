// The user's data: text in the box, or a file that stands in for it. What they typed can always be brought back.

import { byId } from "../dom.js";
import { formatNumber } from "../numbers.js";

const TYPED_NAME = "pasted-data.txt";
const MAX_STORED_CHARS = 1_000_000; // sessionStorage holds about five times as many
const MAX_TEXTS = 5;

const box = byId("text");
let file = null;
let texts = JSON.parse(sessionStorage.getItem("texts") ?? "[]"); // what the user typed, the latest first
let isOwn = false; // whether the box holds the first of `texts`, so that an edit changes that one
let notify;

export const isTyped = ({ name }) => name === TYPED_NAME;

// The data as a file, or null if there is none.
export const current = () => file ?? (box.value.trim() ? new File([box.value], TYPED_NAME) : null);

function render() {
  box.hidden = Boolean(file);
  byId("chosen-file").hidden = !file;
  byId("file-name").textContent = file ? `${file.name} (${formatNumber(Math.ceil(file.size / 1000))} kB)` : "";
  byId("restore-text").hidden = !hiddenText();
}

// The latest of the user's texts that is not on screen.
const hiddenText = () => texts.find((text) => text.trim() && (file || text !== box.value));

function keep(latest) {
  texts = latest;
  let room = MAX_STORED_CHARS;
  const fits = (text) => text.length <= room && (room -= text.length) >= 0;
  sessionStorage.setItem("texts", JSON.stringify(texts.filter(fits)));
}

export function useText(text) {
  file = null;
  isOwn = texts.includes(text);
  if (isOwn) keep([text, ...texts.filter((other) => other !== text)]);
  Object.assign(box, { value: text, scrollTop: 0 });
  render();
}

// The text on screen goes last, so that pressing the button again and again shows each in turn.
function bringBack() {
  const wanted = hiddenText();
  if (isOwn && !file) keep([...texts.slice(1), texts[0]]);
  useText(wanted);
}

// Drops these from the texts that can be brought back.
export function forget(unwanted) {
  keep(texts.filter((text) => !unwanted.includes(text)));
  render();
}

export const snapshot = () => ({ file, text: box.value });

export function restore(saved) {
  useText(saved.text);
  useFile(saved.file);
}

export function useFile(chosen) {
  file = chosen;
  render();
}

function change(action) {
  action();
  notify(true);
}

function listenForDrops() {
  document.ondragover = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("dropping");
  };
  document.ondragleave = () => document.body.classList.remove("dropping");
  document.ondrop = (event) => {
    document.body.classList.remove("dropping");
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    change(() => useFile(event.dataTransfer.files[0]));
  };
}

// Calls `onChange` with true if the user replaces the data, and with false if they edit it.
export function start(onChange) {
  let replacing = false;
  notify = onChange;
  box.addEventListener("beforeinput", () => (replacing = box.selectionEnd - box.selectionStart === box.value.length));
  box.oninput = () => {
    // Of too many texts the oldest stays, since the later ones are likely to be edited examples.
    const others = texts.slice(isOwn ? 1 : 0);
    if (others.length === MAX_TEXTS) others.splice(-2, 1);
    keep([box.value, ...others]);
    isOwn = true;
    render();
    notify(replacing);
  };
  byId("file").onchange = ({ target }) => {
    if (target.files.length) change(() => useFile(target.files[0]));
    target.value = ""; // so that choosing the same file again, after editing it, is a change too
  };
  byId("remove-file").onclick = () => (change(() => useFile(null)), box.focus());
  byId("restore-text").onclick = () => (change(bringBack), box.focus());
  listenForDrops();
  useText(texts[0] ?? "");
}
