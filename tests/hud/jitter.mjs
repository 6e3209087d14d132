// Exposes races: with HUD_JITTER_MS=120, requests, answers, events and frames are each up to that much late.

/** Runs in the page, before its own scripts. */
function delayEverything(most) {
  const { fetch, requestAnimationFrame, WebSocket } = globalThis;
  const pause = () => new Promise((resume) => setTimeout(resume, Math.random() < 0.5 ? 0 : Math.random() * most));

  /** Each pause starts on arrival, so a flood is late but no slower, and keeps its order. */
  function queue() {
    let last;
    return (listener) => (value) => (last = Promise.allSettled([last, pause()]).then(() => listener(value)));
  }

  globalThis.fetch = async (path, options) => {
    // A request that is to outlive the page cannot wait.
    if (!options?.keepalive) await pause();
    return fetch(path, options).finally(pause);
  };
  globalThis.requestAnimationFrame = queue()(requestAnimationFrame);
  globalThis.WebSocket = class extends WebSocket {
    #delayed = queue();

    set onmessage(listener) {
      super.onmessage = this.#delayed(listener);
    }

    set onclose(listener) {
      super.onclose = this.#delayed(listener);
    }
  };
}

export async function addJitter(page) {
  const most = Number(process.env.HUD_JITTER_MS ?? 0);
  if (most > 0) await page.addInitScript(delayEverything, most);
}
