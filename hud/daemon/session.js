// The HUD's auth token. It is obtained with the link's one-time code and shared between tabs through localStorage.

import { readStored, writeStored } from "../state/storage.js";

export function createSession() {
  const changes = new EventTarget();
  let token = readStored("token");

  /** @param {string | null} next */
  function setToken(next) {
    token = next;
    changes.dispatchEvent(new Event("change"));
  }

  async function redeemLink() {
    const code = new URLSearchParams(location.hash.slice(1)).get("code");
    if (!code) return;
    history.replaceState(null, "", location.pathname);
    const granted = await exchangeCode(code);
    // If the code was already used, keep the current token, which may still be valid.
    if (!granted) return;
    writeStored("token", granted);
    setToken(granted);
  }

  return {
    /** Fires "change" when the token is replaced or lost. */
    changes,

    token: () => token,

    async start() {
      addEventListener("hashchange", redeemLink);
      addEventListener("storage", (event) => {
        if (event.key === "padhelm.token" && event.newValue) setToken(event.newValue);
      });
      await redeemLink();
    },

    /**
     * Drops a token that the daemon rejected, unless a newer one has replaced it.
     * @param {string} refused
     */
    discard(refused) {
      if (readStored("token") === refused) writeStored("token", null);
      if (token === refused) setToken(null);
    },
  };
}

/** @param {string} code */
async function exchangeCode(code) {
  try {
    const response = await fetch("/auth/hud", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ code }),
    });
    return response.ok ? (await response.json()).token : null;
  } catch {
    return null;
  }
}
