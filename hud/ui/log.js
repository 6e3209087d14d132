// A live list. Its rows are the costliest thing on the page, so it is paced to leave the frames to the pad.

import { el, setTexts, find, keyedList } from "./dom.js";
import { clock } from "./widgets.js";

const REDRAW_INTERVAL_MS = 200;
const FLOOD_REDRAW_INTERVAL_MS = 600;
const SCREENFUL = 20;

/** @param {LogRow[]} rows */
const newestId = (rows) => rows[0]?.id ?? 0;

/** @type {(name: "log" | "actions") => Mount} */
export const mountLog = (name) => () => {
  const drawRows = keyedList(
    find(`#${name}`),
    (/** @type {LogRow} */ row) => row.id,
    () => el("li", {}, el("bdi", "log-tag"), el("span", {}, el("bdi", "log-text"), " ", el("span", "count")), el("span", "log-time")),
    (element, { ts, tag, text, tone, count }) => {
      element.dataset.tone = tone;
      setTexts(element, { ".log-tag": tag, ".log-text": text, ".count": count > 1 ? `×${count}` : "", ".log-time": clock(ts) });
    },
  );

  /** @type {LogRow[]} */
  let latest = [];
  let drawn = latest;
  let isThrottled = false;

  function catchUp() {
    isThrottled = drawn !== latest;
    if (!isThrottled) return;
    // In a flood, rows out of sight would be gone before anyone scrolled to them. They follow once it ebbs.
    const flooding = newestId(latest) - newestId(drawn) > SCREENFUL;
    drawn = flooding ? latest.slice(0, SCREENFUL) : latest;
    drawRows(drawn);
    setTimeout(catchUp, flooding ? FLOOD_REDRAW_INTERVAL_MS : REDRAW_INTERVAL_MS);
  }

  return (state) => {
    latest = state[name];
    if (!isThrottled) catchUp();
  };
};
