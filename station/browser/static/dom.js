// Building the page. Text only ever becomes text nodes, so nothing that a person typed is read as markup.

export const $ = (selector) => document.querySelector(selector);

/** `make("p.soft", {title: "…"}, "text", node)`. Children that are null, false or "" are skipped. */
export function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  if (children[0]?.constructor === Object) {
    const { style = {}, ...properties } = children.shift();
    Object.assign(node, properties);
    for (const [name, value] of Object.entries(style)) node.style.setProperty(name, value);
  }
  node.append(...present(children));
  return node;
}

const present = (children) => children.flat(3).filter((child) => child || child === 0);
const drawnFrom = new WeakMap();

/** Fills `node` unless it already shows these `facts`, so that focus and a half-made click survive. */
export function fill(node, facts, build) {
  const key = JSON.stringify(facts);
  if (drawnFrom.get(node) === key) return;
  drawnFrom.set(node, key);
  node.replaceChildren(...present([build()]));
}

export function number(value) {
  if (!Number.isFinite(value)) return "–";
  const text = Math.abs(value) >= 999.5 ? Math.round(value).toLocaleString("en") : `${+value.toPrecision(3)}`;
  return text.replace("-", "−");
}

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const counted = (count, [one, many]) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

/** The CSS class that colours a class of the library. */
export const colourOf = (label, classes) =>
  classes.includes(label) ? `class-${classes.indexOf(label) % 6}` : "";

export function tell(text, refused = false) {
  $("#message").textContent = capital(text);
  $("#message").classList.toggle("refused", refused);
}
