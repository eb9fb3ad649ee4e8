// Writes a table from tables.js as CSV.

const FORMULA = /^ *[=+\-@\t\r\n]/;
const SIGNED_DIGITS = /^[+-]\d[\d .,()]*$/; // a number or a telephone number, in which there is nothing to run

// Quotes a cell. Text that a spreadsheet would run as a formula gets a leading apostrophe.
function csvCell(cell) {
  const isFormula = typeof cell === "string" && FORMULA.test(cell) && !SIGNED_DIGITS.test(cell);
  const spelled = isFormula ? `'${cell}` : String(cell ?? "");
  return /[",\r\n]/.test(spelled) ? `"${spelled.replaceAll('"', '""')}"` : spelled;
}

export const asCsv = ({ columns, rows }) =>
  [columns.map(({ name }) => name), ...rows].map((row) => `${row.map(csvCell)}\r\n`).join("");
