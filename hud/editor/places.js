// Reads the keymap, which comes in its author's spelling, as a list of places that hold bindings.

/** @param {any} value @returns {any} */
export function inLowerCase(value) {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(inLowerCase);
  return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name.trim().toLowerCase(), inLowerCase(inner)]));
}

/** @param {unknown} one @param {unknown} other */
const sameName = (one, other) => String(one).trim().toLowerCase() === String(other).trim().toLowerCase();

/** @param {Keymap} keymap @returns {Place[]} */
export function placesOf(keymap) {
  const all = { id: "all", identity: "all", name: "Every layer", table: keymap, at: {} };
  const layers = keymap.layers.map((table, index) => ({
    id: `layer:${index + 1}`, identity: `layer ${keymap.layer_ids[index]}`, name: table.name ?? `Layer ${index + 1}`, table, at: { layer: index + 1 }, parent: all,
  }));
  /** @type {string[]} */
  const kinds = [];
  const apps = keymap.apps.map((table, index) => {
    const names = [table.match].flat();
    const parent = layers.find(({ name, at }) => sameName(name, table.layer) || sameName(at.layer, table.layer));
    const name = names.join(", ") + (parent ? ` on ${parent.name}` : "");
    // Two profiles may be for the same apps.
    kinds.push(JSON.stringify([names, parent?.identity]));
    const identity = `app ${kinds[index]} ${kinds.filter((kind) => kind === kinds[index]).length}`;
    return { id: `app:${index}`, identity, name, table, at: { app: names[0], layer: table.layer, profile: index + 1 }, parent };
  });
  return [all, ...layers, ...apps];
}

/** One spelling for a control or a pair. @param {Keymap} keymap @param {string} control */
export function spelling({ pads }, control) {
  const known = pads.flatMap(({ keys }) => keys);
  const bare = control.toLowerCase().split("+").map((name) => name.trim().replace(`${pads[0].pad}.`, ""));
  return bare.map((name) => known.find((key) => sameName(key, name)) ?? name).sort(new Intl.Collator("en", { numeric: true }).compare).join("+");
}

/** A pad's name may stand in front of a control, or around several. @param {Keymap} keymap @param {Table} table */
export function byControl(keymap, table = {}) {
  const entries = Object.entries(table).flatMap(([name, value]) =>
    keymap.pads.some(({ pad }) => sameName(pad, name))
      ? Object.entries(value).map(([inner, binding]) => [`${name}.${inner}`, binding])
      : [[name, value]]);
  return new Map(entries.map(([name, value]) => [spelling(keymap, name), value]));
}

/**
 * What a key or a wheel has in a place, and the place that it has it from.
 * @param {Keymap} keymap @param {Place | undefined} place @param {"key" | "wheel"} sort @param {string} control
 * @returns {{value?: any, from?: Place}}
 */
export function lookUp(keymap, place, sort, control) {
  if (!place) return {};
  const value = byControl(keymap, sort === "key" ? place.table.keys : place.table).get(spelling(keymap, control));
  return value === undefined ? lookUp(keymap, place.parent, sort, control) : { value, from: place };
}
