// The watched folder's pictures that wait for a person to say whose they are.

import { table } from "../api.js";
import { capital, fill, make } from "../dom.js";
import { send } from "../orders.js";
import { fetchedPicture } from "../review/crops.js";
import { isOpen, shown } from "../shown.js";
import { closeButton, keepCurrent, showDialog, showForm } from "./dialog.js";

export function listWaiting(_, order) {
  const [rows, refusal] = [make("div.rows"), make("p.refused", { role: "alert" })];
  const dismiss = (what, value) =>
    showForm(
      table.commands.dismiss_waiting,
      { name: "dismiss_waiting", value },
      make("p", what),
      undefined,
      "Dismiss",
    );
  const all = make("button", { onclick: () => dismiss("All the waiting pictures") }, "Dismiss all…");

  function row({ number, name, saved, reason }, mayTake, signal) {
    const take = async (event) => {
      if (event.detail > 1) return; // by then the next picture's button is under the pointer
      const reply = await send({ name: "take_waiting", case: order.case, value: `${number}` });
      refusal.textContent = capital(reply.refusal ?? "");
    };
    return make(
      "div.waiting",
      fetchedPicture("waiting", { number }, name, signal),
      make("div", make("b", name), make("p", saved), make("p.soft", capital(reason))),
      mayTake && make("button", { onclick: take }, `Add to ${order.case}`),
      make("button", { onclick: () => dismiss(name, `${number}`) }, "Dismiss…"),
    );
  }

  const close = Object.assign(closeButton("Close"), { autofocus: true });
  showDialog(make("h2", "Waiting pictures"), refusal, rows, make("nav.closing", all, close));
  keepCurrent(() => {
    const { waiting, waiting_count } = shown.state;
    const mayTake = isOpen() && shown.record.case.name === order.case;
    all.disabled = !waiting_count;
    fill(rows, [waiting, mayTake], (signal) => [
      waiting.map((each) => row(each, mayTake, signal)),
      !waiting_count && make("p.soft", "No picture is waiting."),
      waiting_count > waiting.length && make("p.soft", `These are the newest of ${waiting_count}.`),
    ]);
  });
}
