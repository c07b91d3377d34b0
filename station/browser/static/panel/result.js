// Flags, the suggestion and the quantities, in the record's own words.

import { commandButton } from "../commands.js";
import { capital, make, swatch } from "../dom.js";

export const percent = (share) => `${100 * share}%`;
export const flagLines = ({ flags }) => flags.map(({ text }) => make("p.flag", `⚑ ${capital(text)}`));

export function suggestion({
  suggestion: { headline, reason, warnings, score_title, scores },
  colours,
  count_text,
}) {
  const bars = scores.map(({ label, value, text }) => [
    make("span", label),
    make("i.bar", { style: { "--share": percent(value), "--colour": colours[label] } }),
    make("b", text),
  ]);
  return [
    make("p.verdict", headline),
    reason && make("p", capital(reason)),
    warnings.map((warning) => make("p.warning", warning)),
    bars.length > 0 && [make("h2", score_title), make("div.bars", bars)],
    make("p.soft", count_text),
  ];
}

export function quantities(record) {
  const typedIn = record.inputs.map(({ name, title, unit }) => {
    const value = record.case.inputs[name];
    return commandButton(
      "enter",
      value === undefined ? `Type in the ${title}…` : `${title} ${value} ${unit}…`,
    );
  });
  return [quantityTables(record), typedIn.length > 0 && make("nav", typedIn)];
}

const arrow = (outside) => outside && make("abbr", { title: outside }, outside === "low" ? "▼" : "▲");
const COLUMNS = [
  ["", "soft", ({ count, of_class }) => (of_class && count !== null ? `${count}` : "")],
  ["", "value", ({ text, outside }) => [arrow(outside), text]],
  ["95% limits", "soft.limits", ({ limits }) => limits],
  ["normal", "soft", ({ interval }) => interval],
];

/** One table for each heading, with only the columns that it has something for. */
export function quantityTables({ quantities: lines, colours }) {
  const isFirst = (line) => line === lines.find(({ of_class }) => of_class === line.of_class);
  const countedOnce = lines.map((line) => (isFirst(line) ? line : { ...line, count: null }));
  return [...Map.groupBy(countedOnce, ({ group }) => group)].map(([heading, group]) => {
    const columns = COLUMNS.filter(([, , cell]) => group.some(cell));
    const titles = columns.filter(([title]) => title).map(([title, kind]) => make(`td.${kind}`, title));
    const row = (line) =>
      make(
        `tr.${line.outside && "outside"}`,
        { title: line.meaning },
        make(
          "th",
          { scope: "row" },
          make("div", line.of_class && swatch(colours[line.of_class]), capital(line.title)),
        ),
        columns.map(([, kind, cell]) => make(`td.${kind}`, cell(line))),
      );
    const head = make(
      "th",
      { colSpan: 1 + columns.length - titles.length },
      make("h2", heading || "Measurements"),
    );
    return make("table.assessed", make("tr.titles", head, titles), group.map(row));
  });
}
