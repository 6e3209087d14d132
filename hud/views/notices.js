// A card for each thing that is wrong.

/** @import { Context, Failure, Render } from "../types.js" */
/** @import { Finding, Notice } from "../state/notices.js" */

import { failureNotice, standingNotices } from "../state/notices.js";
import { fill, find, fromTemplate, keyedList, whenChanged } from "./dom.js";

/**
 * @param {Context} context
 * @returns {Render}
 */
export function mountNotices(context) {
  const failureCards = cardList(find("#failures"), context);
  const standingCards = cardList(find("#notices"), context);
  const drawFailures = whenChanged((/** @type {Failure[]} */ failures) => failureCards(failures.map(failureNotice)));
  const drawStanding = whenChanged((/** @type {Parameters<typeof standingNotices>} */ ...facts) =>
    standingCards(standingNotices(...facts)),
  );

  return ({ failures, config, input, device, board, pad }) => {
    drawFailures(failures);
    drawStanding(config, input, device, board, pad);
  };
}

/**
 * @param {HTMLElement} parent
 * @param {Context} context
 */
function cardList(parent, { guard, dispatch }) {
  return keyedList(parent, {
    key: (/** @type {Notice} */ notice) => notice.id,
    create({ id, dismissible }) {
      const card = fromTemplate("notice-template");
      const dismiss = find(".dismiss", card);
      dismiss.hidden = !dismissible;
      guard.onActivate(dismiss, () => dispatch({ type: "dismiss", id }));
      return card;
    },
    update(card, { tone, title, source, findings, footer, count = 1 }) {
      card.dataset.tone = tone;
      fill(card, {
        ".card-title": title,
        ".count": count > 1 ? `×${count}` : "",
        ".card-source": source,
        ".card-footer": footer,
      });
      find(".findings", card).replaceChildren(...findings.map(findingRow));
    },
  });
}

/** @param {Finding} finding */
function findingRow({ place, text, hint }) {
  const row = fromTemplate("finding-template");
  fill(row, { ".finding-place": place, ".finding-text": text, ".finding-hint": hint });
  return row;
}
