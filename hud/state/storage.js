// What this browser keeps between visits. Where storage is blocked, nothing outlasts the page.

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
    // See above.
  }
}
