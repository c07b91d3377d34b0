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
  return [quantityTable(record), typedIn.length > 0 && make("nav", typedIn)];
}

const arrow = (outside) => outside && make("abbr", { title: outside }, outside === "low" ? "▼" : "▲");
const COLUMNS = [
  ["", "soft", ({ count, of_class }) => (of_class && count !== null ? `${count}` : "")],
  ["", "value", ({ text, outside }) => [arrow(outside), text]],
  ["95% limits", "soft", ({ limits }) => limits],
  ["normal", "soft", ({ interval }) => interval],
];

/** With only the columns that it has something for. */
export function quantityTable({ quantities: lines, colours }) {
  const used = (some) => COLUMNS.filter(([, , cell]) => some.some(cell));
  const columns = used(lines);
  const titled = columns.filter(([title]) => title);
  const row = (line) =>
    make(
      `tr.${line.outside && "outside"}`,
      { title: line.meaning },
      make("th", { scope: "row" }, line.of_class && swatch(colours[line.of_class]), capital(line.title)),
      columns.map(([, kind, cell]) => make(`td.${kind}`, cell(line))),
    );
  const groups = [...Map.groupBy(lines, ({ group }) => group)].map(([heading, group]) =>
    make(
      "tbody",
      make(
        "tr.titles",
        make("th", { colSpan: 1 + columns.length - titled.length }, make("h2", heading || "Measurements")),
        titled.map((column) => make("td.soft", used(group).includes(column) && column[0])),
      ),
      group.map(row),
    ),
  );
  return lines.length > 0 && make("table.assessed", groups);
}
