// Shows one answer as a drawing and as tables. The CSV is the table on screen, and the workbook has them all.

import { byId, element, save, saveCsv, setText, swatch } from "../dom.js";
import { Drawing } from "../drawing/drawing.js";
import { answerMarks } from "../drawing/marks.js";
import { count, formatAmount } from "../numbers.js";
import { PROBLEMS } from "../problems.js";
import { asCsv } from "./csv.js";
import { asWorkbook } from "./workbook.js";

const MAX_SHOWN_ROWS = 300;

let drawing,
  tables = [],
  tab = 0;

export function begin(job) {
  drawing?.destroy();
  drawing = job.drawing && new Drawing(byId("graph"), job.drawing);
  byId("picture").hidden = !drawing;
  setText("legend", PROBLEMS[job.problem].legend);
  tab = 0;
}

// `answer` is undefined until there is one.
export function show(job, answer) {
  const problem = PROBLEMS[job.problem];
  byId("graph").ariaLabel =
    `${answer ? problem.headline(job, answer) : "The instance"}. Plus and minus zoom, and arrow keys then pan.`;
  drawing?.mark(answer ? answerMarks(drawing, problem, answer) : {});
  tables = answer ? problem.tables(job, answer) : [];
  byId("answer").hidden = !answer;
  byId("tabs").hidden = tables.length < 2;
  if (byId("tabs").textContent !== tables.map(({ title }) => title).join("")) {
    byId("tabs").replaceChildren(
      ...tables.map(({ title, colour }, at) =>
        element("button", { type: "button", onclick: () => showTable(at) }, colour ? swatch(colour) : "", title),
      ),
    );
  }
  if (answer) showTable(tab < tables.length ? tab : 0);
}

function showTable(at) {
  const { columns, rows, note = "" } = tables[(tab = at)],
    shown = rows.slice(0, MAX_SHOWN_ROWS);
  [...byId("tabs").children].forEach((button, position) => (button.ariaPressed = position === at));
  byId("listed").replaceChildren(
    columns.length > 1 ? table(columns, shown) : element("ul", {}, ...shown.map(([label]) => element("li", {}, label))),
  );
  const more = rows.length - shown.length;
  setText(
    "listed-note",
    (rows.length ? "" : "Nothing is chosen. ") + (more ? `The download has ${count(more, "more row")}. ` : "") + note,
  );
}

function table(columns, rows) {
  const cells = (tag, values) =>
    element(
      "tr",
      {},
      ...columns.flatMap(({ kind }, at) => {
        const value =
          kind === "amount" && typeof values[at] === "number" ? formatAmount(values[at]) : (values[at] ?? "");
        return kind === "coordinate"
          ? []
          : [element(tag, { className: kind, ...(tag === "th" && { scope: "col" }) }, value)];
      }),
    );
  return element(
    "table",
    {},
    element(
      "thead",
      {},
      cells(
        "th",
        columns.map(({ name }) => name),
      ),
    ),
    element("tbody", {}, ...rows.map((row) => cells("td", row))),
  );
}

byId("save-answer").onclick = () =>
  saveCsv(`${tables[tab].title.toLowerCase().replaceAll(" ", "-")}.csv`, asCsv(tables[tab]));
byId("save-workbook").onclick = async () => save("answer.xlsx", await asWorkbook(tables));
byId("zoom").onclick = ({ target }) => target.dataset.zoom && drawing.viewport.zoom(Number(target.dataset.zoom));
