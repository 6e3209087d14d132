// The activity log.

/** @import { LogRow, Render } from "../types.js" */

import { fill, find, fromTemplate, keyedList, whenChanged } from "./dom.js";

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

/** @returns {Render} */
export function mountLog() {
  const draw = whenChanged(
    keyedList(find("#log"), {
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
    }),
  );

  return ({ log }) => draw(log);
}
