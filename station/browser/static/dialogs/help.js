// Every command and every key, with a search that runs them.

import { table } from "../api.js";
import { keyName, obstacle } from "../commands.js";
import { make } from "../dom.js";
import { classKeys } from "../review/classes.js";
import { walkWithArrows } from "./cases.js";
import { dialog, showDialog } from "./dialog.js";

const OTHERS = [
  ["Move the picture, or through the gallery", "arrows"],
  ["Select a run of the gallery", "Shift+arrows"],
  ["Take the rectangle in the middle", "Enter"],
  ["Clear the selection, or close a dialog", "Esc"],
  ["Undo; with Shift, redo", "Ctrl+Z"],
];

/** `own` maps the page's keys to a title and an action. */
export function showHelp(own, run) {
  const row = (title, key, act, disabled = !act) => {
    const onclick = () => {
      dialog.close();
      act();
    };
    return make("button", { onclick, disabled }, make("span", title), key && make("kbd", key));
  };
  const sections = {
    Commands: Object.values(table.commands).map((each) =>
      row(each.title, keyName(each), () => run(each.name), Boolean(obstacle(each.name))),
    ),
    "This page": [
      ...Object.entries(own).map(([key, [title, act]]) => row(title, key, act)),
      ...OTHERS.map((each) => row(...each)),
    ],
    "While the gallery has a selection, these come first": Object.entries(classKeys()).map((each) =>
      row(...each),
    ),
  };
  const rows = Object.values(sections).flat();
  const search = make("input", { placeholder: "Find a command", ariaLabel: "Find a command" });
  search.oninput = () => {
    for (const each of rows)
      each.hidden = !each.firstChild.textContent.toLowerCase().includes(search.value.toLowerCase());
  };
  search.onkeydown = (event) => {
    if (event.key !== "Enter" || !search.value) return;
    event.preventDefault();
    event.stopPropagation();
    rows.find((each) => !each.hidden && !each.disabled)?.click();
  };
  const palette = make(
    "div.palette",
    Object.entries(sections).map(([title, each]) => each.length > 0 && [make("h3", title), each]),
  );
  showDialog(search, palette);
  walkWithArrows(search, palette);
}
