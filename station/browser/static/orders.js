// Sending the table's commands, each aimed as the table says at what was on screen when it was given.

import { post, Refusal, table } from "./api.js";
import { tell } from "./dom.js";
import { catchUp, chosen, keyOf, point, shown, showsLive } from "./shown.js";

let queue = Promise.resolve();
let queued = 0;

/** The selection, or else the chosen object. None in the live view, which shows neither. */
export function targets() {
  if (shown.selection.size) return [...shown.selection.values()];
  return showsLive() || chosen().id === null ? [] : [chosen()];
}

export const pairs = (objects) => objects.map(({ field, id }) => [field, id]);

export function orderFor(name, given = {}) {
  const [{ record }, { target }] = [shown, table.commands[name]];
  const order = { name, case: record?.case.name };
  if (target === "field" || target === "object") order.field = chosen().field;
  if (target === "object") order.objects = pairs(targets());
  if (name === "similar") order.object = chosen().id;
  if (name === "undo" || name === "redo") order.step = record?.[name]?.step;
  return { ...order, ...given };
}

/** Resolves to the reply, or to {refusal}. Edits arrive in the order given; a capture waits for none. */
export function send(order) {
  if (table.commands[order.name].owner !== "cases") return deliver(order);
  queued++;
  if (order.objects?.length) shown.selection.clear(); // so that the next key is a command again, as `u` for undo
  return (queue = queue.then(async () => {
    const reply = await deliver(order);
    if (!--queued) point(reply.case?.id === shown.record?.case.id ? reply.case?.query : null, true);
    return reply;
  }));
}

async function deliver(order) {
  try {
    const reply = await post("command", order);
    tell(reply.text);
    return reply;
  } catch (error) {
    const refusal =
      error instanceof Refusal || error.unsent
        ? error.message
        : "the station did not answer: outcome unknown";
    tell(refusal, true);
    return { refusal };
  }
}

export function choose(field, object = null) {
  point({ field, object });
  return send(orderFor(object === null ? "field" : "cell", { field, object }));
}

/** Shows `change` on the objects at once. `act` then sends the order, or `drop` takes the change back. */
export function propose(name, value, objects, change) {
  const order = orderFor(name, { value, objects: pairs(objects) });
  const correction = { keys: new Set(objects.map(keyOf)), change, revision: Infinity };
  const drop = () => {
    shown.corrections.delete(correction);
    shown.redraw();
  };
  const act = async () => {
    const reply = await send(order);
    if (!reply.case) return drop();
    correction.revision = reply.case.revision;
    catchUp();
    shown.redraw();
  };
  shown.corrections.add(correction);
  shown.selection.clear();
  shown.redraw();
  return { act, drop };
}

export const proposeClass = (type, objects = targets(), name = "reclassify") =>
  propose(name, type, objects, { type, decided_by: "person", review: null });
