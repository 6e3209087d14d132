// A card for each current problem.

import { activeNotices } from "../state/notices.js";
import { el, find, keyedList } from "../ui/dom.js";
import { card, prose } from "../ui/widgets.js";

/** @param {import("../state/notices.js").Notice} notice */
function noticeCard({ tone, title, source, details, footer }) {
  const rows = details.map(({ location, text, hint = "" }) =>
    el("div", {}, el("p", "finding-location", location), prose(text, "finding-text"), prose(hint, "finding-hint soft")));
  return card(tone, [title], el("p", "card-source", source), ...rows, el("p", "hint", footer));
}

/** @type {Mount} */
export function mountNotices() {
  const draw = keyedList(find("#notices"), (notice) => JSON.stringify(notice), noticeCard);
  return (state) => draw(activeNotices(state));
}
