// DOM helpers. Text is only ever inserted as text nodes, so a label cannot inject HTML.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const created = Object.assign(document.createElement(tag), properties);
  created.append(...children);
  return created;
}

// Leaves equal text alone, because a screen reader announces every change to a status.
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

// Fills a list with sentences, and hides it if there are none.
export function setList(id, sentences) {
  byId(id).hidden = !sentences.length;
  byId(id).replaceChildren(...sentences.map((sentence) => element("li", {}, sentence)));
}

export const swatch = (colour) => element("span", { className: "swatch", style: `background: ${colour}` });

export function save(name, content) {
  const href = URL.createObjectURL(new Blob([content]));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}

// Without a byte-order mark, Excel reads UTF-8 as a legacy encoding and garbles the accents.
export const saveCsv = (name, text) => save(name, `\ufeff${text}`);
