// The HUD's token: traded for the one-time code in the link, and shared by all tabs through localStorage.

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
    // A spent code changes nothing: the token from an earlier link may still be good.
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
     * Forgets a token the daemon refused, unless a newer one has already taken its place.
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
