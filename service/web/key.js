// The API key and its form. Nothing here reacts to leaving the field, which would move the page under a click.

import { byId, setText } from "./dom.js";

const NOTE = byId("key-note").textContent;

// A key copied from a chat or an email often brings invisible characters with it.
export const apiKey = () =>
  byId("key")
    .value.replace(/\p{Default_Ignorable_Code_Point}|\p{Cc}/gu, "")
    .trim();

export function showKeyForm(shown, note = NOTE) {
  byId("key-form").hidden = !shown;
  byId("show-key").ariaExpanded = shown;
  setText("key-note", note);
  if (shown) byId("key").focus();
}

byId("key").value = sessionStorage.getItem("key") ?? "";
byId("key").oninput = () => sessionStorage.setItem("key", apiKey());
byId("show-key").onclick = () => showKeyForm(byId("key-form").hidden);
