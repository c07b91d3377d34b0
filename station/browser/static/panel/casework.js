// The panel's fields, report and diagnosis.

import { table } from "../api.js";
import { commandButton } from "../commands.js";
import { dotted, make } from "../dom.js";
import { choose } from "../orders.js";
import { chosen, show, view } from "../shown.js";

export function fieldList({ fields, removed }) {
  const buttons = fields.map(({ id, number, summary, label, flag, left_out }) => {
    const onclick = () => {
      choose(id);
      if (view() !== "compare") show("field");
    };
    return make(
      "button",
      { onclick, ariaPressed: id === chosen().field, title: dotted(summary, label, left_out, flag) },
      make("b", number, flag && " ⚑"),
      make("span", label ?? summary),
    );
  });
  const bringBack = ({ id, source }) => commandButton("restore", `Bring back ${source}`, {}, { field: id });
  return [
    make("div.fields", buttons),
    fields.some(({ error }) => error) && make("nav", commandButton("retry", "Try the failed fields again")),
    removed.length > 0 && [make("h2", "Removed"), make("nav", removed.map(bringBack))],
  ];
}

export const reportLines = ({ case: { answers } }) =>
  answers.length > 0 &&
  make(
    "dl",
    answers.map(({ title, value }) => [make("dt", title), make("dd", value)]),
  );

export const dictation = ({ dictated, note, state }) =>
  dictated &&
  make(
    "div.warning.dictation",
    make("p", make("b", "Dictated, not yet read: "), note),
    state === "open" && commandButton("note_seen", "I have read it"),
  );

export function report(record) {
  const { items, changes, case: own } = record;
  const answered = new Set(own.answers.map(({ name }) => name));
  const blank = own.state === "open" ? items.filter(({ name }) => !answered.has(name)) : [];
  const edit = (name, text) => own.state === "open" && commandButton(name, text);
  return [
    (items.length > 0 || answered.size > 0) &&
      make("div.heading", make("h2", "Items"), edit("item", "Fill in…")),
    reportLines(record),
    blank.length > 0 && make("p.soft", `Not filled in: ${blank.map(({ title }) => title).join("; ")}`),
    make("div.heading", make("h2", "Note"), edit("note", "Write…")),
    own.note ? make("p", own.note) : make("p.soft", "None"),
    changes.length > 0 && [make("h2", "Changed by a person"), changes.map((each) => make("p", each))],
  ];
}

export function diagnosis({ signings, delivery, case: { draft } }) {
  if (!signings.length)
    return make(
      "div.heading",
      make("b", draft ? `${draft}, not yet signed` : "Not signed"),
      commandButton("sign", "Sign…", { className: "primary" }),
    );
  return [
    signings.map(({ text }, index) => make(index < signings.length - 1 ? "p.soft" : "p", text)),
    delivery && make("p.soft", delivery),
    make(
      "nav",
      commandButton("amend", "Amend…"),
      commandButton("promote", "Add to library…"),
      table.hands_off && commandButton("send_again", "Send again…"),
    ),
  ];
}
