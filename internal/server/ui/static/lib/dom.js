// Builds elements. A string always becomes a text node, so scraped text cannot become markup.

/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>} Attributes */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string} [attributes] or only a class; a function named onNAME listens
 * @param {Child[]} children
 */
export function h(tag, attributes, ...children) {
  return dress(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string} [attributes]
 * @param {Child[]} children
 */
export function svg(tag, attributes, ...children) {
  return dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes | string | undefined} attributes
 * @param {Child[]} children
 */
function dress(element, attributes, children) {
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes || false } : (attributes ?? {}))) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...nodes(children));
  return element;
}

/** @type {(child: Child) => (Node | string)[]} */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child === false || child === null || child === undefined || child === "") return [];
  return [child instanceof Node ? child : String(child)];
}

const focusable = "a[href], button, input, select, summary, [tabindex='0']";

/**
 * Replaces what parent holds, and keeps the keyboard's place in it.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  const active = document.activeElement;
  const place = active && parent.contains(active) ? [...parent.querySelectorAll(focusable)].indexOf(active) : -1;
  parent.replaceChildren(...nodes(children));
  if (place < 0) return;
  const now = /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(focusable)]);
  (active instanceof HTMLElement && active.isConnected ? active : (now[place] ?? now.at(-1)))?.focus({ preventScroll: true });
}

/** @type {WeakMap<Element, string>} */
const drawn = new WeakMap();

/**
 * Fills parent only if state has changed, so that live data disturbs no click or selection.
 * @param {Element} parent
 * @param {unknown} state
 * @param {() => Child} draw
 */
export function redraw(parent, state, draw) {
  const key = JSON.stringify([state]);
  if (drawn.get(parent) === key) return;
  drawn.set(parent, key);
  fill(parent, draw());
}
