// Which tiles of the gallery are selected, by mouse, finger or keys. The last one touched is the chosen object.

import { $ } from "../dom.js";
import { choose } from "../orders.js";
import { chosen, keyOf, shown } from "../shown.js";

const RESTING_MS = 120; // arrows that run through the gallery choose only where they stop
let cursor = 0; // a place among the tiles, so that after a correction it is on the next one
let anchor = 0;
let followed = null; // the chosen object, as last seen
let resting = 0;

const tiles = () => [...$("#gallery").querySelectorAll(".tile")];
const add = ({ object }) => shown.selection.set(keyOf(object), object);

export function clickTile(tile, { shiftKey, ctrlKey, metaKey, pointerType }) {
  const toggles = ctrlKey || metaKey || pointerType === "touch";
  cursor = tiles().indexOf(tile);
  if (toggles && shown.selection.delete(keyOf(tile.object))) return shown.redraw();
  select(shiftKey, toggles);
  chooseQuietly(tile.object);
}

export function dragTile(tile) {
  if (!shown.selection.has(keyOf(tile.object))) clickTile(tile, {});
}

function select(run, keeping = false) {
  if (!run || !shown.selection.size) anchor = cursor;
  if (!keeping) shown.selection.clear();
  tiles()
    .slice(Math.min(anchor, cursor), Math.max(anchor, cursor) + 1)
    .forEach(add);
}

function chooseQuietly(object) {
  clearTimeout(resting);
  followed = keyOf(object);
  choose(object.field, object.id);
}

export function moveCursor(right, down, run) {
  const all = tiles();
  if (!all.length) return;
  cursor = Math.min(cursor, all.length - 1);
  if (shown.selection.size)
    cursor = down ? inNextRow(all, down) : Math.min(Math.max(cursor + right, 0), all.length - 1);
  select(run);
  all[cursor].scrollIntoView({ block: "nearest" });
  clearTimeout(resting);
  resting = setTimeout((tile) => tile.isConnected && chooseQuietly(tile.object), RESTING_MS, all[cursor]);
  shown.redraw();
}

function inNextRow(all, down) {
  const boxes = all.map((tile) => tile.getBoundingClientRect());
  const { left, top } = boxes[cursor];
  const cost = (box) =>
    down * (box.top - top) > 10 ? 1000 * Math.abs(box.top - top) + Math.abs(box.left - left) : Infinity;
  const costs = boxes.map(cost);
  const least = costs.reduce((one, other) => Math.min(one, other));
  return least < Infinity ? costs.indexOf(least) : cursor;
}

export function selectSection() {
  tiles()[cursor]?.parentNode.querySelectorAll(".tile").forEach(add);
  shown.redraw();
}

/** Drops what has left the gallery, and follows an object that was chosen elsewhere, as by voice. */
export function drawSelection() {
  const [all, now] = [tiles(), keyOf(chosen())];
  const keys = all.map(({ object }) => keyOf(object));
  const present = new Set(keys);
  for (const key of shown.selection.keys()) if (!present.has(key)) shown.selection.delete(key);
  if (now !== followed && followed !== null && present.has(now)) {
    cursor = keys.indexOf(now);
    select(false);
    all[cursor].scrollIntoView({ block: "nearest" });
  }
  followed = now;
  all.forEach((tile, at) => {
    const selected = `${shown.selection.has(keys[at])}`;
    if (tile.ariaSelected !== selected) tile.ariaSelected = selected;
    tile.classList.toggle("chosen", keys[at] === now);
  });
}

/** For a gallery that is no longer shown. */
export function forgetSelection() {
  shown.selection.clear();
  [cursor, followed] = [0, null];
}
