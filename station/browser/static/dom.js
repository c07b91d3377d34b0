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

const present = (children) => children.flat(4).filter((child) => child || child === 0);
const drawnFrom = new WeakMap();

/**
 * Fills `node` unless it already shows these `facts`, so that a half-made click survives.
 * `build` is given a signal that is aborted when its work is replaced. The focus stays in its place.
 */
export function fill(node, facts, build) {
  const [key, earlier] = [JSON.stringify(facts), drawnFrom.get(node)];
  if (earlier && earlier.key === key) return;
  earlier?.work.abort();
  const work = new AbortController();
  drawnFrom.set(node, { key, work });
  const controls = () => [...node.querySelectorAll("button, summary")];
  const focused = controls().indexOf(document.activeElement);
  node.replaceChildren(...present([build(work.signal)]));
  controls()[focused]?.focus();
}

const unfolded = new Set();

/** Stays as the person left it, however often it is built again. */
export function folded(name, summary, ...children) {
  const ontoggle = ({ target }) => (target.open ? unfolded.add(name) : unfolded.delete(name));
  return make("details", { open: unfolded.has(name), ontoggle }, make("summary", summary), ...children);
}

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");
export const swatch = (colour) => make("i.swatch", { style: { "--colour": colour ?? "transparent" } });

export function tell(text, refused = false) {
  $("#message").textContent = capital(text);
  $("#message").classList.toggle("refused", refused);
}
