// The Sign dialog: what is being signed, and for which revision.

import { table } from "../api.js";
import { capital, fill, make } from "../dom.js";
import { reportLines } from "../panel/casework.js";
import { flagLines, quantityTables } from "../panel/result.js";
import { shown } from "../shown.js";
import { keepCurrent, showForm, textBox, tickBox } from "./dialog.js";
import { diagnosisBox } from "./forms.js";

const typed = new Map(); // by case, so that closing the dialog for another look loses nothing
let signer = null;

export function askToSign(command, order) {
  const own = shown.record.case;
  const [subject, ticks] = [make("div.subject"), make("div.boxes")];
  let seen = own.revision;
  const entry = make(
    "div.boxes",
    diagnosisBox(typed.get(own.id) ?? own.draft),
    textBox("Signer", "user", signer ?? table.user),
    ticks,
  );
  const form = showForm(command, order, make("div.two", subject, entry), ({ value, user, override }) => ({
    value,
    user,
    override: Boolean(override),
    revision: seen,
  }));
  form.oninput = () => {
    typed.set(own.id, form.elements.value.value);
    signer = form.elements.user.value;
  };
  keepCurrent(() => {
    const { record } = shown;
    const before = record?.case.id === own.id ? record.before_signing : null;
    form.querySelector(".primary").disabled = !before || Boolean(before.obstacle);
    if (before) seen = record.case.revision;
    fill(subject, before && [seen, before], () =>
      before ? whatIsSigned(record) : make("p.warning", shown.lost ?? "This is no longer the open case."),
    );
    fill(ticks, before && [seen, before.override], () => [
      before?.override && tickBox(`Sign with ${before.override}. This is recorded.`, "override"),
      seen !== own.revision && tickBox("The case changed while this was open. I have looked again.", "again"),
    ]);
  });
}

function whatIsSigned(record) {
  const { before_signing: before, suggestion, changes } = record;
  return [
    make("p", make("b", before.summary)),
    flagLines(record),
    [before.obstacle, ...before.cautions].map((each) => each && make("p.warning", capital(each))),
    make("p", make("b", suggestion.headline), suggestion.reason && `: ${suggestion.reason}`),
    suggestion.warnings.map((each) => make("p.warning", each)),
    quantityTables(record),
    reportLines(record),
    record.case.note && make("p", `Note: ${record.case.note}`),
    changes.map((each) => make("p.soft", each)),
  ];
}
