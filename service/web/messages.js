// Puts the server's messages into the page's own words, and shows errors.

import { isOutage, whenBack } from "./api.js";
import { byId } from "./dom.js";
import { FIELDS } from "./form/fields.js";
import { showKeyForm } from "./key.js";
import { PROBLEMS } from "./problems.js";

const QUOTED = /((?<!\w)'[^']*'(?!\w)|"[^"]*")/; // the user's own text, which stays as it is
const WHOLE_NAME = /(?<![\w./-])[a-z]+(_[a-z]+)*(?![\w/-]|\.\w)/g; // and no part of fast-tsp or a280.tsp

let shownError;

function labelOf(name, value) {
  if (!Object.hasOwn(FIELDS, name)) return undefined;
  const { choices } = FIELDS[name],
    label = document.querySelector(`[for=option-${name}]`).textContent; // as the problem words it
  return value ? `“${label}” to “${choices?.[value] ?? value}”` : `“${label}”`;
}

const problemName = (name) => (Object.hasOwn(PROBLEMS, name) ? PROBLEMS[name].phrase : undefined);

function reworded(part) {
  return part
    .replace(/\(--[\w-]+\)/g, "(a setting of this server)")
    .replace(/\b(\w+)=(\w*)/g, (whole, name, value) => labelOf(name, value) ?? whole)
    .replace(/`(\w+)`/g, (whole, name) => labelOf(name) ?? whole)
    .replace(/(^|; )(\w+)(?=:)/g, (whole, before, name) => before + (labelOf(name) ?? name))
    .replace(WHOLE_NAME, (name, compound) => problemName(name) ?? (compound && labelOf(name)) ?? name);
}

// Replaces the API's names of options and problems with the page's, and makes a sentence.
export function plain(message) {
  const text = message
    .split(QUOTED)
    .map((part, at) => (at % 2 ? part : reworded(part)))
    .join("")
    .replaceAll("”'", "” '");
  return text[0].toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");
}

export function showError(error) {
  if (error.name === "AbortError") return;
  if (error.status === 401) return showKeyForm(true, error.message);
  Object.assign(byId("error"), { textContent: plain(error.message), hidden: false }).focus();
  shownError = error;
  if (isOutage(error)) whenBack().then(() => shownError === error && clearError());
}

export const clearError = () => (byId("error").hidden = true);

// Wraps an async event handler so that its errors are shown on the page.
export const guarded =
  (action) =>
  async (...args) => {
    try {
      await action(...args);
    } catch (error) {
      showError(error);
    }
  };
