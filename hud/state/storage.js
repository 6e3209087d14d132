// localStorage access that does not throw when the browser blocks storage.

/** @param {string} name */
export function readStored(name) {
  try {
    return localStorage.getItem(`padhelm.${name}`);
  } catch {
    return null;
  }
}

/** @param {string} name @param {string | null} value */
export function writeStored(name, value) {
  try {
    if (value) localStorage.setItem(`padhelm.${name}`, value);
    else localStorage.removeItem(`padhelm.${name}`);
  } catch {
    // Storage is blocked, so the value is not saved.
  }
}
