// The user's data: text in the box, or a file that stands in for it. What they typed can always be brought back.

import { byId } from "../dom.js";
import { formatNumber } from "../numbers.js";

const TYPED_NAME = "pasted-data.txt";
const MAX_STORED_CHARS = 1_000_000; // sessionStorage holds about five times as many

const box = byId("text");
let file = null,
  typed = sessionStorage.getItem("typed") ?? "",
  notify;

export const isTyped = ({ name }) => name === TYPED_NAME;

// The data as a file, or null if there is none.
export const current = () => file ?? (box.value.trim() ? new File([box.value], TYPED_NAME) : null);

function render() {
  box.hidden = Boolean(file);
  byId("chosen-file").hidden = !file;
  byId("file-name").textContent = file ? `${file.name} (${formatNumber(Math.ceil(file.size / 1000))} kB)` : "";
  byId("restore-text").hidden = !typed.trim() || (!file && box.value === typed);
}

export function useText(text) {
  file = null;
  Object.assign(box, { value: text, scrollTop: 0 });
  render();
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
    typed = box.value;
    sessionStorage.setItem("typed", typed.length > MAX_STORED_CHARS ? "" : typed);
    render();
    notify(replacing);
  };
  byId("file").onchange = ({ target }) => {
    if (target.files.length) change(() => useFile(target.files[0]));
    target.value = ""; // so that choosing the same file again, after editing it, is a change too
  };
  byId("remove-file").onclick = () => (change(() => useFile(null)), box.focus());
  byId("restore-text").onclick = () => (change(() => useText(typed)), box.focus());
  listenForDrops();
  useText(typed);
}
