// Writes tables from tables.js as an xlsx workbook, with a sheet for each. No cell is a formula, so text needs no mark.

import { downloadZip } from "../vendor/client-zip.js";

const SCHEMAS = "http://schemas.openxmlformats.org";
const MAIN = `${SCHEMAS}/spreadsheetml/2006/main`;
const RELATIONS = `${SCHEMAS}/officeDocument/2006/relationships`;
const CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml";
const MAX_DIGITS = 15; // a spreadsheet rounds a longer number
const MAX_NAME_LENGTH = 31;
const MIN_WIDTH = 8;
const MAX_WIDTH = 50;
// The styles are: plain, bold, and then one for each number of decimals from 0.
const BOLD_STYLE = 1;
const FIRST_DECIMALS_STYLE = 2;
const FIRST_CUSTOM_FORMAT = 164;

// A character that XML lacks is written as _x0007_, and so is the underscore of text that looks like that.
const escaped = (text) =>
  text
    .toWellFormed()
    .replace(/[\0-\b\v-\x1f\ufffe\uffff]|_(?=x[\da-f]{4}_)/gi, (odd) => `_x${hex(odd)}_`)
    .replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
const hex = (character) => character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0");

const letters = (column) =>
  (column < 26 ? "" : letters(Math.floor(column / 26) - 1)) + String.fromCharCode(65 + (column % 26));

// Whether a number with as many decimals looks the same as this text. That of 0150 or +44 would not.
const isPlainNumber = (text) => /^-?(0|[1-9]\d*)(\.\d+)?$/.test(text) && text.replace(/\D/g, "").length <= MAX_DIGITS;

function cell(value, place, { isNumeric, style = 0 }) {
  if (value === "" || value === null || value === undefined) return "";
  if (typeof value === "number" && !isNumeric) return `<c r="${place}"><v>${value}</v></c>`;
  const text = String(value);
  if (isNumeric)
    return `<c r="${place}" s="${FIRST_DECIMALS_STYLE + (text.split(".")[1] ?? "").length}"><v>${text}</v></c>`;
  return `<c r="${place}" s="${style}" t="inlineStr"><is><t xml:space="preserve">${escaped(text)}</t></is></c>`;
}

// One of the user's own columns holds numbers if every cell can stay as it is spelled.
function sheet({ columns, rows }) {
  const cellsOf = (at) => rows.map((row) => String(row[at] ?? ""));
  const formats = columns.map(({ kind }, at) => ({
    isNumeric: ["own", "coordinate"].includes(kind) && cellsOf(at).every((text) => !text || isPlainNumber(text)),
  }));
  const widths = columns.map(({ name }, at) => {
    const longest = cellsOf(at).reduce((most, text) => Math.max(most, text.length), Math.max(name.length, MIN_WIDTH));
    return `<col min="${at + 1}" max="${at + 1}" width="${Math.min(longest + 2, MAX_WIDTH)}" customWidth="1"/>`;
  });
  const lines = [columns.map(({ name }) => name), ...rows].map((row, line) => {
    const cells = row.map((value, at) =>
      cell(value, letters(at) + (line + 1), line ? formats[at] : { style: BOLD_STYLE }),
    );
    return `<row r="${line + 1}">${cells.join("")}</row>`;
  });
  return `<worksheet xmlns="${MAIN}"><cols>${widths.join("")}</cols><sheetData>${lines.join("")}</sheetData></worksheet>`;
}

function styles() {
  const decimals = [...Array(MAX_DIGITS).keys()];
  const code = (count) => (count ? `0.${"0".repeat(count)}` : "0");
  const formats = decimals.map(
    (count) => `<numFmt numFmtId="${FIRST_CUSTOM_FORMAT + count}" formatCode="${code(count)}"/>`,
  );
  const uses = decimals.map((count) => `<xf numFmtId="${FIRST_CUSTOM_FORMAT + count}" applyNumberFormat="1"/>`);
  const font = '<sz val="11"/><name val="Calibri"/>';
  return `<styleSheet xmlns="${MAIN}"><numFmts>${formats.join("")}</numFmts>
    <fonts><font>${font}</font><font><b/>${font}</font></fonts>
    <fills><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>
    <borders><border/></borders><cellStyleXfs><xf/></cellStyleXfs>
    <cellXfs><xf/><xf fontId="1" applyFont="1"/>${uses.join("")}</cellXfs>
    <cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`;
}

// Excel refuses a name that is long, has certain marks, is its own "History", or differs from another only in case.
function sheetNames(tables) {
  const taken = new Set(["history"]);
  return tables.map(({ title }) => {
    const allowed =
      String(title)
        .replace(/[\\/?*[\]:'\p{Cc}]/gu, " ")
        .trim() || "Sheet";
    let name = allowed.slice(0, MAX_NAME_LENGTH);
    for (let copy = 2; taken.has(name.toLowerCase()); copy++)
      name = `${allowed.slice(0, MAX_NAME_LENGTH - 5)} (${copy})`;
    taken.add(name.toLowerCase());
    return name;
  });
}

function relations(targets) {
  const entries = targets.map(
    ([type, path], at) => `<Relationship Id="r${at}" Type="${RELATIONS}/${type}" Target="${path}"/>`,
  );
  return `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${entries.join("")}</Relationships>`;
}

export function asWorkbook(tables) {
  // Each part is [type, path, content]. The sheets come first, so that sheet i is the relation ri.
  const parts = tables.map((table, at) => ["worksheet", `worksheets/sheet${at + 1}.xml`, sheet(table)]);
  parts.push(["styles", "styles.xml", styles()]);
  const sheets = sheetNames(tables).map(
    (name, at) => `<sheet name="${escaped(name)}" sheetId="${at + 1}" r:id="r${at}"/>`,
  );
  const types = [["sheet.main", "workbook.xml"], ...parts].map(
    ([type, path]) => `<Override PartName="/xl/${path}" ContentType="${CONTENT_TYPE}.${type}+xml"/>`,
  );
  const files = {
    "[Content_Types].xml": `<Types xmlns="${SCHEMAS}/package/2006/content-types">
      <Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
      ${types.join("")}</Types>`,
    "_rels/.rels": relations([["officeDocument", "xl/workbook.xml"]]),
    "xl/workbook.xml": `<workbook xmlns="${MAIN}" xmlns:r="${RELATIONS}"><sheets>${sheets.join("")}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": relations(parts),
    ...Object.fromEntries(parts.map(([, path, content]) => [`xl/${path}`, content])),
  };
  const declaration = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
  return downloadZip(Object.entries(files).map(([name, xml]) => ({ name, input: declaration + xml }))).blob();
}
