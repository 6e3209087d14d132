// DOM helpers. They never parse text as HTML, and skip writes that would change nothing.

/** @param {string} selector @param {ParentNode} root */
export function find(selector, root = document) {
  const element = root.querySelector(selector);
  if (!(element instanceof HTMLElement)) throw new Error(`the page has no ${selector}`);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} properties A string is its class.
 * @param {Child[]} children
 */
export function el(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  return setChildren(element, ...children);
}

/** Replaces the children, leaving out those that are falsy. @type {<E extends Element>(parent: E, ...children: Child[]) => E} */
export function setChildren(parent, ...children) {
  parent.replaceChildren(.../** @type {Node[]} */ (children.filter(Boolean)));
  return parent;
}

/** @param {Element} element */
export function setText(element, text = "") {
  if (element.textContent !== text) element.textContent = text;
}

/** @param {HTMLElement} root @param {Record<string, string | undefined>} texts By selector. */
export function setTexts(root, texts) {
  for (const [selector, text] of Object.entries(texts)) setText(find(selector, root), text);
}

/** @type {<E extends Element>(element: E, name: string, value: unknown) => E} */
export function setAttr(element, name, value) {
  if (element.getAttribute(name) !== String(value)) element.setAttribute(name, String(value));
  return element;
}

/**
 * Sets text and renders `backticked` parts as code, which is how the daemon's messages quote commands.
 * @param {HTMLElement} element @param {string} text
 */
export function setProse(element, text) {
  const parts = text.split(/`([^`]+)`/);
  if (element.textContent === parts.join("")) return element;
  return setChildren(element, ...parts.map((part, index) => (index % 2 === 1 ? el("code", {}, part) : part)));
}

/**
 * Calls `draw` only when one of the values returned by `read` has changed.
 * @param {(state: State) => unknown[]} read @param {Render} draw
 * @returns {Render}
 */
export function watch(read, draw) {
  /** @type {unknown[] | undefined} */
  let last;
  return (state) => {
    const values = read(state);
    if (last?.every((value, index) => value === values[index])) return;
    last = values;
    draw(state);
  };
}

/**
 * Keeps one element per item for as long as its key is listed, so focus and presses survive a redraw.
 * @template Item
 * @param {HTMLElement} parent
 * @param {(item: Item) => unknown} key
 * @param {(item: Item) => HTMLElement} create
 * @param {(element: HTMLElement, item: Item) => void} [update]
 * @returns {(items: Item[]) => void}
 */
export function keyedList(parent, key, create, update) {
  /** @type {Map<unknown, {element: HTMLElement, item?: Item}>} */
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
      if (entry.item !== item) update?.(entry.element, item);
      entries.set(key(item), { element: entry.element, item });
      if (entry.element === next) next = next.nextElementSibling;
      else parent.insertBefore(entry.element, next);
    }
  };
}
