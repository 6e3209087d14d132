// The activity log. Its rows are the costliest thing on the page, so it is paced to leave the frames to the pad.

/** @import { LogRow, Render } from "../types.js" */

import { fill, find, fromTemplate, keyedList } from "./dom.js";

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const REST_MS = 200;
const SCREENFUL = 30;

/** @returns {Render} */
export function mountLog() {
  const drawRows = keyedList(find("#log"), {
    key: (/** @type {LogRow} */ row) => row.id,
    create: () => fromTemplate("log-template"),
    update(element, { ts, tag, text, tone, count }) {
      element.dataset.tone = tone;
      fill(element, {
        ".log-tag": tag,
        ".log-text": text,
        ".count": count > 1 ? `×${count}` : "",
        ".log-time": CLOCK.format(ts),
      });
    },
  });

  /** @type {LogRow[]} */
  let latest = [];
  let drawn = latest;
  let resting = false;

  function catchUp() {
    resting = drawn !== latest;
    if (!resting) return;
    // In a flood, rows out of sight would be gone before anyone scrolled to them. They follow once it ebbs.
    const flooding = newestId(latest) - newestId(drawn) > SCREENFUL;
    drawn = flooding ? latest.slice(0, SCREENFUL) : latest;
    drawRows(drawn);
    setTimeout(catchUp, REST_MS);
  }

  return ({ log }) => {
    latest = log;
    if (!resting) catchUp();
  };
}

/** @param {LogRow[]} rows */
function newestId(rows) {
  return rows.at(0)?.id ?? 0;
}
