// The side panel: the suggestion, the diagnosis, the fields and the evidence.

import { $, capital, colourOf, counted, fill, make, number } from "./dom.js";

const EVIDENCE_SHOWN = 4;
const percent = (share) => `${100 * share}%`;

export function drawPanel(shown, commands, chooseField) {
  const { assessment, updating, classes, fields, chosen, signings, draft, note } = shown ?? {};
  const part = (id, facts, build) =>
    fill($(id), shown && facts, () => shown && build(shown, commands, chooseField));
  $("aside").classList.toggle("updating", Boolean(updating));
  part("#suggestion", [assessment, updating, classes, signings], suggestion);
  part("#diagnosis", [signings, draft, note, updating], diagnosis);
  part("#fields", [fields, chosen, assessment?.fields], fieldList);
  part("#evidence", [assessment?.evidence, assessment?.differential, classes], evidence);
}

function bar(label, share, text, classes) {
  const filled = make(`i.bar.${colourOf(label, classes)}`, { style: { "--share": percent(share) } });
  return [make("span", label), filled, make("b", text)];
}

// No model is certain, so a probability is never rounded to 0 or 1.
function scoreText(score, kind) {
  if (kind === "probability" && (score < 0.01 || score > 0.99)) return score < 0.5 ? "<0.01" : ">0.99";
  return score.toFixed(2);
}

function suggestion({ assessment, updating, classes, noun, signings }) {
  const { label, reason, scores, score_kind, warnings, count, enough } = assessment;
  const bars = Object.entries(scores).map(([name, score]) =>
    bar(name, score, updating ? "…" : scoreText(score, score_kind), classes),
  );
  const wanted = !signings.length && count < enough && ` of ${enough.toLocaleString("en")} wanted`;
  return [
    make("h2", "Suggestion", signings.length > 0 && make("span", "as the signer saw it")),
    make("p.verdict", updating ? "Updating…" : (label ?? "No decision")),
    make(
      "div.assessed",
      reason && make("p", capital(reason)),
      bars.length > 0 && [make("div.bars", bars), make("p.soft", `Each score is a ${score_kind}.`)],
      warnings.map((warning) => make("p.warning", capital(warning))),
      make("p.soft", `${counted(count, noun)} counted`, wanted),
    ),
  ];
}

function diagnosis({ signings, draft, note, updating }, commands) {
  const lines = signings.map(({ at, user, diagnosis, reason }) => {
    const when = new Date(1000 * at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
    return make(
      "p.soft",
      `${reason ? "Amended to" : "Signed as"} ${diagnosis} by ${user}, ${when}`,
      reason && `: ${reason}`,
    );
  });
  const signed = signings.at(-1);
  const action = signed
    ? commands.button("amend", "Amend…")
    : commands.button("sign", "Sign…", { className: "primary", disabled: updating });
  return [
    make("h2", "Diagnosis"),
    make(
      "div.heading",
      make("b", signed?.diagnosis ?? (draft ? `${draft}, not yet signed` : "Not signed")),
      action,
    ),
    lines,
    note && make("p.soft", `Note: ${note}`),
  ];
}

function fieldList({ fields, chosen, assessment, noun }, _, chooseField) {
  if (!fields.length) return null;
  const results = new Map(assessment.fields.map((result) => [result.field, result]));
  const buttons = fields.map(({ id, number, state, counted: count, left_out }) => {
    const { label, flag } = results.get(id) ?? {};
    const pending = state === "captured" || state === "segmented";
    return make(
      "button",
      { onclick: () => chooseField(id), ariaPressed: id === chosen, title: left_out ?? flag ?? "" },
      make("b", number, flag && !left_out && " ⚑"),
      make(
        "span",
        pending ? "measuring" : left_out ? "left out" : label ? `${count} · ${label}` : counted(count, noun),
      ),
    );
  });
  return [make("h2", "Fields"), make("div.fields", buttons)];
}

function evidence({ assessment, classes }) {
  const differential = Object.entries(assessment.differential);
  const total = differential.reduce((sum, [, count]) => sum + count, 0);
  const items = assessment.evidence.slice(0, EVIDENCE_SHOWN).map((item) => weighed(item, classes));
  return [
    total > 0 && make("h2", "Differential count"),
    total > 0 &&
      make(
        "div.bars.assessed",
        differential.map(([name, count]) => bar(name, count / total, count, classes)),
      ),
    items.length > 0 && make("h2", "What weighed most", make("span", "10th to 90th percentile")),
    items,
  ];
}

function weighed({ feature, unit, value, favours, ranges }, classes) {
  const ends = [value, ...Object.values(ranges).flat()];
  const [least, span] = [Math.min(...ends), Math.max(...ends) - Math.min(...ends) || 1];
  const place = (at) => percent((at - least) / span);
  const rows = Object.entries(ranges).map(([name, [low, , high]]) => [
    make(name === favours ? "b" : "span", name),
    make(`i.range.${colourOf(name, classes)}`, {
      style: { "--low": place(low), "--high": place(high), "--own": place(value) },
    }),
  ]);
  const heading = make("div.heading", make("span", capital(feature)), make("b", `${number(value)} ${unit}`));
  return make("div.weighed.assessed", { title: `Favours ${favours}` }, heading, make("div.ranges", rows));
}
