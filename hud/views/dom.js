// The few DOM helpers the views share. Text only ever goes in as text, and nothing is written unless it changed.

/**
 * @param {string} selector
 * @param {ParentNode} root
 */
export function find(selector, root = document) {
  const element = root.querySelector(selector);
  if (!(element instanceof HTMLElement)) throw new Error(`index.html has no ${selector}`);
  return element;
}

/** @param {string} id Of a <template> in index.html. */
export function fromTemplate(id) {
  const { content } = /** @type {HTMLTemplateElement} */ (find(`#${id}`));
  return /** @type {HTMLElement} */ (document.importNode(content, true).firstElementChild);
}

/**
 * @param {HTMLElement} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * For the daemon's own messages, which put what is to be typed between backticks.
 * @param {HTMLElement} element
 * @param {string} text
 */
export function setProse(element, text) {
  const parts = text.split(/`([^`]+)`/);
  if (element.textContent === parts.join("")) return;
  const code = (/** @type {string} */ textContent) => Object.assign(document.createElement("code"), { textContent });
  element.replaceChildren(...parts.map((part, index) => (index % 2 === 1 ? code(part) : part)).filter(Boolean));
}

/**
 * @param {HTMLElement} root
 * @param {Record<string, string | undefined>} texts By selector.
 */
export function fill(root, texts) {
  for (const [selector, text] of Object.entries(texts)) setText(find(selector, root), text ?? "");
}

/**
 * @param {HTMLElement} element
 * @param {string} name
 * @param {string | number | boolean} value
 */
export function setAttribute(element, name, value) {
  if (element.getAttribute(name) !== String(value)) element.setAttribute(name, String(value));
}

/**
 * Positions a part of the pad. The stylesheet turns key units into lengths.
 * @param {HTMLElement} element
 * @param {import("../types.js").Box} box
 */
export function place(element, { x, y, w, h }) {
  for (const [name, value] of Object.entries({ x, y, w, h })) element.style.setProperty(`--${name}`, String(value));
}

/**
 * Wraps `draw` so that it runs only when one of its arguments is a different value than last time.
 * @template {unknown[]} Inputs
 * @param {(...inputs: Inputs) => void} draw
 * @returns {(...inputs: Inputs) => void}
 */
export function whenChanged(draw) {
  /** @type {Inputs | undefined} */
  let last;
  return (...inputs) => {
    if (last?.every((value, index) => value === inputs[index])) return;
    last = inputs;
    draw(...inputs);
  };
}

/**
 * Keeps one element per item for as long as the item's key is listed, so focus and presses survive a redraw.
 * @template Item
 * @param {HTMLElement} parent
 * @param {object} how
 * @param {(item: Item) => string | number} how.key
 * @param {(item: Item) => HTMLElement} how.create
 * @param {(element: HTMLElement, item: Item) => void} how.update
 * @returns {(items: Item[]) => void}
 */
export function keyedList(parent, { key, create, update }) {
  /** @type {Map<string | number, {element: HTMLElement, item?: Item}>} */
  const entries = new Map();
  return (items) => {
    const wanted = new Set(items.map(key));
    for (const [id, { element }] of entries) {
      if (wanted.has(id)) continue;
      element.remove();
      entries.delete(id);
    }
    let next = parent.firstElementChild;
    for (const item of items) {
      const entry = entries.get(key(item)) ?? { element: create(item) };
      if (entry.item !== item) update(entry.element, item);
      entries.set(key(item), { element: entry.element, item });
      if (entry.element === next) next = next.nextElementSibling;
      else parent.insertBefore(entry.element, next);
    }
  };
}
