// Splits the keymap into sections and looks up bindings. Names arrive as the user wrote them, so they are normalised here.

/**
 * The `params` of a `call` are left as they are, because they can hold case-sensitive data.
 * @param {any} value @returns {any}
 */
export function lowerCaseKeys(value) {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(lowerCaseKeys);
  const entries = Object.entries(value).map(([name, inner]) => [name.trim().toLowerCase(), inner]);
  const isCall = entries.some(([name, inner]) => name === "call" && typeof inner === "string");
  return Object.fromEntries(entries.map(([name, inner]) => [name, isCall && name === "params" ? inner : lowerCaseKeys(inner)]));
}

/** @param {unknown} one @param {unknown} other */
const sameName = (one, other) => String(one).trim().toLowerCase() === String(other).trim().toLowerCase();

/** @param {Keymap} keymap @returns {KeymapSection[]} */
export function sectionsOf(keymap) {
  const all = { id: "all", identity: "all", name: "Every layer", table: keymap, target: {} };
  const layers = keymap.layers.map((table, index) => ({
    id: `layer:${index + 1}`, identity: `layer ${keymap.layer_ids[index]}`, name: table.name ?? `Layer ${index + 1}`, table, target: { layer: index + 1 }, parent: all,
  }));
  /** @type {string[]} */
  const kinds = [];
  const apps = keymap.apps.map((table, index) => {
    const names = [table.match].flat();
    const parent = layers.find(({ name, target }) => sameName(name, table.layer) || sameName(target.layer, table.layer));
    const name = names.join(", ") + (parent ? ` on ${parent.name}` : "");
    // Two profiles may be for the same apps.
    kinds.push(JSON.stringify([names, parent?.identity]));
    const identity = `app ${kinds[index]} ${kinds.filter((kind) => kind === kinds[index]).length}`;
    return { id: `app:${index}`, identity, name, table, target: { app: names[0], layer: table.layer, profile: index + 1 }, parent };
  });
  return [all, ...layers, ...apps];
}

/** The canonical name of a control or key pair. @param {Keymap} keymap @param {string} control */
export function canonicalControl({ pads }, control) {
  const known = pads.flatMap(({ keys }) => keys);
  const bare = control.toLowerCase().split("+").map((name) => name.trim().replace(`${pads[0].pad}.`, ""));
  return bare.map((name) => known.find((key) => sameName(key, name)) ?? name).sort(new Intl.Collator("en", { numeric: true }).compare).join("+");
}

/** Accepts both `"deck.K1" = …` and a nested `deck = { K1 = … }`. @param {Keymap} keymap @param {Table} table */
export function bindingsByControl(keymap, table = {}) {
  const entries = Object.entries(table).flatMap(([name, value]) =>
    keymap.pads.some(({ pad }) => sameName(pad, name))
      ? Object.entries(value).map(([inner, binding]) => [`${name}.${inner}`, binding])
      : [[name, value]]);
  return new Map(entries.map(([name, value]) => [canonicalControl(keymap, name), value]));
}

/**
 * A control's binding in a section, and the section that defines it, which may be a parent.
 * @param {Keymap} keymap @param {KeymapSection | undefined} section @param {"key" | "wheel"} type @param {string} control
 * @returns {{value?: any, from?: KeymapSection}}
 */
export function resolveBinding(keymap, section, type, control) {
  if (!section) return {};
  const value = bindingsByControl(keymap, type === "key" ? section.table.keys : section.table).get(canonicalControl(keymap, control));
  return value === undefined ? resolveBinding(keymap, section.parent, type, control) : { value, from: section };
}
