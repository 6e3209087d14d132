// The HUD's token: traded for the one-time code in the link, and shared by all tabs through localStorage.

const STORAGE_KEY = "padhelm.token";

/** @typedef {ReturnType<typeof createSession>} Session */

export function createSession() {
  const changes = new EventTarget();
  let token = load();

  /** @param {string | null} next */
  function adopt(next) {
    token = next;
    changes.dispatchEvent(new Event("change"));
  }

  async function redeemLink() {
    const code = new URLSearchParams(location.hash.slice(1)).get("code");
    if (!code) return;
    history.replaceState(null, "", location.pathname);
    const granted = await trade(code);
    // A spent code changes nothing: the token from an earlier link may still be good.
    if (!granted) return;
    save(granted);
    adopt(granted);
  }

  return {
    /** Fires "change" when the token is replaced or lost. */
    changes,

    token: () => token,

    async start() {
      addEventListener("hashchange", redeemLink);
      addEventListener("storage", (event) => {
        if (event.key === STORAGE_KEY && event.newValue) adopt(event.newValue);
      });
      await redeemLink();
    },

    /**
     * Forgets a token the daemon refused, unless a newer one has already taken its place.
     * @param {string} refused
     */
    discard(refused) {
      if (load() === refused) save(null);
      if (token === refused) adopt(null);
    },
  };
}

/**
 * @param {string} code
 * @returns {Promise<string | null>}
 */
async function trade(code) {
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

function load() {
  try {
    return localStorage.getItem(STORAGE_KEY);
  } catch {
    return null;
  }
}

/** @param {string | null} token */
function save(token) {
  try {
    if (token) localStorage.setItem(STORAGE_KEY, token);
    else localStorage.removeItem(STORAGE_KEY);
  } catch {
    // Where storage is blocked, the token lasts as long as the page.
  }
}
