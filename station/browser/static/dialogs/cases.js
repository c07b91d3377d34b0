// Recent and unsigned cases, with a search.

import { read } from "../api.js";
import { capital, dotted, make } from "../dom.js";
import { send } from "../orders.js";
import { closeButton, dialog, showDialog } from "./dialog.js";

let unsigned = false;

export function listCases(_, order) {
  const [rows, refusal] = [make("div.rows"), make("p.refused", { role: "alert" })];
  const search = make("input", {
    type: "search",
    placeholder: "Id, patient, diagnosis or note",
    ariaLabel: "Search",
  });
  const only = make("input", { type: "checkbox", checked: unsigned });
  let asking = null;

  async function open(value) {
    const reply = await send({ ...order, value });
    if (reply.refusal) refusal.textContent = capital(reply.refusal);
    else dialog.close();
  }

  async function list(before = null) {
    asking?.abort();
    const { signal } = (asking = new AbortController());
    unsigned = only.checked;
    try {
      const { cases, more } = await read("cases", { text: search.value, unsigned, before }, signal);
      if (before) rows.lastChild.remove();
      else rows.replaceChildren();
      const added = cases.map((each) => row(each, open));
      rows.append(...added);
      if (before) added[0]?.focus();
      if (more) rows.append(make("button", { onclick: () => list(cases.at(-1).id) }, "Older cases"));
      if (!rows.firstChild) rows.append(make("p.soft", "No case matches."));
      refusal.textContent = "";
    } catch (error) {
      if (!signal.aborted) refusal.textContent = capital(error.message);
    }
  }

  search.oninput = only.onchange = () => list();
  // Only the very id: the nearest match to a scanned one would be another patient.
  search.onkeydown = (event) => event.key === "Enter" && search.value && open(search.value);
  showDialog(
    make("h2", "Cases"),
    make("div.heading", search, make("label.tick", only, "Not signed")),
    refusal,
    rows,
    make("nav.closing", closeButton("Close")),
  );
  walkWithArrows(search, rows);
  list();
}

/** Up and down lead from a search box through the buttons under it. */
export function walkWithArrows(search, rows) {
  dialog.firstChild.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const stops = [search, ...rows.querySelectorAll("button:enabled:not([hidden])")];
    if (!step) return;
    event.preventDefault();
    stops[stops.indexOf(document.activeElement) + step]?.focus();
  };
}

function row({ name, patient, workflow, diagnosis, simulated, started }, open) {
  return make(
    "button.case",
    { onclick: () => open(name) },
    make("b", name),
    make("span", patient),
    make(diagnosis ? "span" : "span.unsigned", diagnosis ?? "not signed"),
    make("span.soft", dotted(simulated && "simulated", workflow, started)),
  );
}
