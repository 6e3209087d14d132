// What the cards that wait for the person's answer have in common.

import { find, setText } from "./dom.js";

/** A click meant for what was here a moment ago must not say yes to what replaced it. */
const ARMING_MS = 700;
const COUNTDOWN_STEP_MS = 250;

/**
 * Each prompt gets a card of its own, with buttons tied to its id. None takes the focus, and those
 * that come disabled are armed a moment later.
 * @template {{id: string, expires_at: number}} Prompt
 * @param {HTMLElement} slot
 * @param {(prompt: Prompt) => HTMLElement} createCard
 * @returns {(prompt: Prompt | null) => void}
 */
export function promptSlot(slot, createCard) {
  /** @type {string | undefined} */
  let shownId;
  let stopCountdown = () => {};

  return (prompt) => {
    if (prompt?.id === shownId) return;
    shownId = prompt?.id;
    stopCountdown();
    slot.replaceChildren();
    if (!prompt) return;
    const card = slot.appendChild(createCard(prompt));
    setTimeout(() => card.querySelectorAll("button").forEach((button) => (button.disabled = false)), ARMING_MS);
    stopCountdown = startCountdown(card, prompt.expires_at);
    card.scrollIntoView({ block: "nearest" });
  };
}

/**
 * @param {HTMLElement} card
 * @param {number} expiresAt
 * @returns {() => void} Stops it.
 */
function startCountdown(card, expiresAt) {
  const leftMs = () => Math.max(0, expiresAt - Date.now());
  const totalMs = Math.max(1, leftMs());
  const tick = () => {
    setText(find(".prompt-clock", card), `${Math.ceil(leftMs() / 1000)} s`);
    card.style.setProperty("--time-left", String(leftMs() / totalMs));
  };
  tick();
  const timer = setInterval(tick, COUNTDOWN_STEP_MS);
  return () => clearInterval(timer);
}
