// The one table of commands, on buttons, keys and a palette. Each goes to the case that is on screen.

import { ask, Refusal, table } from "./api.js";
import { $, capital, make, tell } from "./dom.js";

const KEYS = { space: " ", right_square_bracket: "]", left_square_bracket: "[", full_stop: "." };
const ARGUMENTS = { case: "Case id", class: "Class", number: "Number", objective: "Objective", text: "Text" };
const ON_A_FIELD = [
  "cell",
  "next",
  "previous",
  "similar",
  "exclude",
  "include",
  "region",
  "reclassify",
  "confirm",
];
const SCANNER_GAP_MS = 45; // a barcode scanner types faster than this, and a person slower
const dialog = $("dialog");

export const keyOf = (command) => KEYS[command.key] ?? command.key;

export function showDialog(...children) {
  dialog.replaceChildren(...children);
  if (!dialog.open) dialog.showModal();
  dialog.querySelector("input, button")?.focus();
}

export const closeButton = (text) => make("button", { type: "button", onclick: () => dialog.close() }, text);

async function post(order) {
  try {
    const reply = await ask("command", {}, { method: "POST", body: JSON.stringify(order) });
    tell((await reply.json()).text);
    return null;
  } catch (error) {
    const text = error instanceof Refusal ? error.message : "the station did not answer: outcome unknown";
    tell(text, true);
    return text;
  }
}

export class Commands {
  shown = null; // the case on screen
  #typed = [];
  #typing = 0;

  /** `own` maps the keys that the page handles itself to their actions. */
  constructor(own) {
    this.own = own;
    addEventListener("keydown", (event) => this.#press(event));
  }

  /** The command with what is on screen at this moment, whatever happens while a dialog is open. */
  #order(name) {
    const { shown } = this;
    const order = { name, case: shown?.name };
    if (name === "sign") order.revision = shown?.revision;
    if (shown && ON_A_FIELD.includes(name)) {
      order.field = shown.chosen;
      if (name !== "cell" && shown.query.field === shown.chosen) order.object = shown.query.object;
    }
    return order;
  }

  /** Resolves to the reason for a refusal, or else to null. */
  send(name, given = {}) {
    return post({ ...this.#order(name), ...given });
  }

  /** Asks first for whatever the command needs. */
  run(name) {
    const { argument, optional } = table.commands[name];
    if (name === "region") this.own.r();
    else if (name === "similar") this.send(name, { value: this.shown?.query.attributes.join() });
    else if (name === "sign" && this.shown?.updating)
      tell("The suggestion is being updated: sign when it is shown", true);
    else if ((argument && !optional) || name === "sign" || name === "delete") this.#askFor(name);
    else this.send(name);
  }

  button(name, text, properties = {}) {
    const command = table.commands[name];
    const title = `${command.title} (${keyOf(command).trim() || "space"})`;
    return make("button", { title, onclick: () => this.run(name), ...properties }, text);
  }

  #askFor(name) {
    const [command, order, { shown }] = [table.commands[name], this.#order(name), this];
    const input = (text, key, value, required = true) =>
      make("label", text, make("input", { name: key, value: value ?? "", required, autocomplete: "off" }));
    const earlier = { note: shown?.note, sign: shown?.draft, diagnosis: shown?.draft }[name];
    const signs = name === "sign" || name === "amend";
    const choose = (label) =>
      make("button", { type: "button", onclick: () => (form.elements.value.value = label) }, label);
    const refusal = make("p.refused", { role: "alert" });
    const form = make(
      "form",
      make("h2", command.title),
      shown && command.argument !== "case" && make("p.soft", `Case ${shown.name}`),
      name === "sign" && shown && whatIsFrozen(shown.assessment),
      name === "delete" && make("p.warning", "This cannot be undone."),
      command.argument && input(signs ? "Diagnosis" : ARGUMENTS[command.argument], "value", earlier),
      command.argument === "class" && make("nav", shown?.classes.map(choose)),
      name === "new_case" && input("Patient id, if known", "patient", "", false),
      name === "new_case" &&
        make(
          "label",
          "Workflow",
          make(
            "select",
            { name: "workflow" },
            table.workflows.map((each) => make("option", each)),
          ),
        ),
      name === "amend" && input("Reason", "reason"),
      signs && input("Signer", "user", table.user),
      refusal,
      make("nav.closing", closeButton("Cancel"), make("button.primary", command.title)),
    );
    form.onsubmit = async (event) => {
      event.preventDefault();
      event.submitter.disabled = true;
      const refused = await post({ ...order, ...Object.fromEntries(new FormData(form)) });
      event.submitter.disabled = false;
      if (refused) refusal.textContent = capital(refused);
      else if (form.isConnected) dialog.close();
    };
    showDialog(form);
  }

  openPalette() {
    const choose = (command) => () => {
      dialog.close();
      this.run(command.name);
    };
    const rows = Object.values(table.commands).map((command) =>
      make(
        "button",
        { onclick: choose(command) },
        command.title,
        make("kbd", keyOf(command).trim() || "space"),
      ),
    );
    const search = make("input", { placeholder: "Find a command", ariaLabel: "Find a command" });
    search.oninput = () => {
      for (const row of rows)
        row.hidden = !row.firstChild.data.toLowerCase().includes(search.value.toLowerCase());
    };
    search.onkeyup = (event) =>
      event.key === "Enter" && search.value && rows.find((row) => !row.hidden)?.click();
    const help = "Wheel, + and − zoom. Drag or arrows pan. Shift and drag draws a rectangle.";
    showDialog(search, make("div.palette", rows), make("p.soft", help));
  }

  /** Keys wait an instant, so that a scanned case id opens its case and is not taken for commands. */
  #press(event) {
    if (
      dialog.open ||
      event.metaKey ||
      ((event.ctrlKey || event.altKey) && !event.getModifierState("AltGraph"))
    )
      return;
    const { key } = event;
    if (key === "Enter" && this.#typed.length > 2) {
      event.preventDefault();
      this.send("open_case", { value: this.#typed.splice(0).join("") });
    } else if (key.length > 1 || event.repeat) {
      if (key.length > 1) this.own[key]?.(); // a held key repeats no command
    } else if (key !== " " || !event.target.matches("button:focus-visible")) {
      event.preventDefault();
      this.#typed.push(key);
      clearTimeout(this.#typing);
      this.#typing = setTimeout(() => this.#obey(this.#typed.splice(0)), SCANNER_GAP_MS);
    }
  }

  #obey([key, ...more]) {
    if (more.length) return;
    const command = Object.values(table.commands).find((each) => keyOf(each) === key);
    if (key in this.own) this.own[key]();
    else if (command) this.run(command.name);
  }
}

function whatIsFrozen({ label, reason, warnings }) {
  const suggestion = label ? ["The station suggests ", make("b", label), "."] : `No decision: ${reason}.`;
  return [make("p", suggestion), warnings.map((warning) => make("p.warning", capital(warning)))];
}
