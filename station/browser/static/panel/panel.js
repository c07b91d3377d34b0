// The side panel. Flags lead, then the result, and the diagnosis stays in sight below them.

import { $, fill, make } from "../dom.js";
import { chosen, shown } from "../shown.js";
import { diagnosis, dictation, fieldList, report } from "./casework.js";
import { evidence } from "./evidence.js";
import { flagLines, quantities, suggestion } from "./result.js";

let page = "result";

function drawTabs({ fields }) {
  const titles = { result: "Result", fields: `Fields (${fields.length})`, report: "Report" };
  return Object.entries(titles).map(([name, title]) => {
    const onclick = () => {
      page = name;
      shown.redraw();
    };
    $(`#${name}-page`).hidden = name !== page;
    return make("button", { onclick, ariaPressed: name === page }, title);
  });
}

export function drawPanel() {
  const { record } = shown;
  const own = record?.case;
  const part = (id, facts, build) =>
    fill($(id), record && [own.id, own.state, record.colours, facts()], () => record && build(record));
  $("aside").classList.toggle("updating", Boolean(record?.updating));
  part(
    "#flags",
    () => [record.flags, own.dictated && own.note],
    () => [flagLines(record), dictation(own)],
  );
  part("#tabs", () => [page, record.fields.length], drawTabs);
  part("#suggestion", () => [record.suggestion, record.count_text], suggestion);
  part("#quantities", () => [record.quantities, own.inputs], quantities);
  // The last evidence stays, greyed, until the next is there, so that the panel does not jump.
  if (!record?.updating || $("#evidence").dataset.case !== `${own.id}`)
    part("#evidence", () => record.evidence, evidence);
  $("#evidence").dataset.case = own?.id;
  part("#fields", () => [record.fields, record.removed, chosen().field], fieldList);
  part("#report", () => [own.note, own.dictated, own.answers, record.items, record.changes], report);
  part("#diagnosis", () => [record.signings, record.delivery, own.draft], diagnosis);
}
