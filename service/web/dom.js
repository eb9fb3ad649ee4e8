// DOM and formatting helpers. Text is only ever inserted as text nodes, so a label cannot inject HTML.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const created = Object.assign(document.createElement(tag), properties);
  created.append(...children);
  return created;
}

export const formatNumber = (value) =>
  value.toLocaleString("en", Number.isInteger(value) ? {} : { maximumSignificantDigits: 7 });

export const count = (value, noun) => `${formatNumber(value)} ${noun}${value === 1 ? "" : "s"}`;

export function save(name, text) {
  const href = URL.createObjectURL(new Blob([text]));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}
