// The one table of commands on buttons and keys. A command that needs a value or asks a question opens a dialog.

import { table } from "./api.js";
import { listCases } from "./dialogs/cases.js";
import { askForClass, askForItems, askForNewCase, askForValues, askPlainly } from "./dialogs/forms.js";
import { askToSign } from "./dialogs/signing.js";
import { listWaiting } from "./dialogs/waiting.js";
import { make, tell } from "./dom.js";
import { orderFor, send } from "./orders.js";
import { show, shown } from "./shown.js";

const KEYS = { space: " ", right_square_bracket: "]", left_square_bracket: "[", full_stop: ".", comma: "," };
const DIALOGS = {
  new_case: askForNewCase,
  open_case: listCases,
  sign: askToSign,
  reclassify: askForClass,
  confirm: askForClass,
  promote: askForClass,
  enter: askForValues,
  item: askForItems,
  take_waiting: listWaiting,
  dismiss_waiting: listWaiting,
};
const offered = new Set(); // the steps whose undoing or redoing is on its way

export const keyOfCommand = (command) => KEYS[command.key] ?? command.key;
export const keyName = (command) => (command.key === "space" ? "space" : keyOfCommand(command));

/** Why the table does not allow the command now, if it does not. */
export function obstacle(name) {
  const [{ target, state }, { record }] = [table.commands[name], shown];
  if (target !== "station" && !record) return "no case is open";
  return state && state !== record.case.state ? `the case is ${record.case.state}` : null;
}

/** Aims the command now, and gives what carries it out. */
export function prepare(name, given = {}) {
  const [command, order, why] = [table.commands[name], orderFor(name, given), obstacle(name)];
  if (why) return () => tell(`${command.title}: not while ${why}`, true);
  if (command.target === "object" && !order.objects.length)
    return () => tell(`Choose a ${shown.record.noun[0]} first`, true);
  if (name in DIALOGS) return () => DIALOGS[name](command, order);
  if (command.question || (command.argument && !command.optional)) return () => askPlainly(command, order);
  if (name === "worst_area") return async () => (await send(order)).refusal || show("map");
  if (name === "similar") order.value ??= shown.record.case.query.attributes.join();
  if (!order.step) return () => send(order);
  return async () => {
    if (offered.has(order.step)) return;
    offered.add(order.step);
    await send(order);
    offered.delete(order.step);
  };
}

/** The second click of a double click does nothing. */
export function commandButton(name, text, properties = {}, given = {}) {
  const command = table.commands[name];
  const title = command.title + (command.key ? ` (${keyName(command)})` : "");
  const onclick = (event) => event.detail > 1 || prepare(name, given)();
  return make("button", { title, onclick, disabled: Boolean(obstacle(name)), ...properties }, text);
}
