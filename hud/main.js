// Wiring. Events flow one way: daemon/ -> state/ -> the views. The person's input goes back as operations.

import { mountApproval } from "./agents/approval.js";
import { mountAgentChanges } from "./agents/changes.js";
import { mountQuestion } from "./agents/question.js";
import { mountRoster } from "./agents/roster.js";
import { mountTraces } from "./agents/traces.js";
import { createApi } from "./daemon/api.js";
import { createCommands } from "./daemon/commands.js";
import { createRefresher } from "./daemon/keymap.js";
import { stayConnected } from "./daemon/link.js";
import { createSession } from "./daemon/session.js";
import { mountEditor } from "./editor/editor.js";
import { mountHistory } from "./editor/history.js";
import { mountChecklist } from "./health/checklist.js";
import { mountCheckup } from "./health/checkup.js";
import { mountPower } from "./health/power.js";
import { watchPads } from "./input/echo-guard.js";
import { mountAnnotation } from "./pad/annotation.js";
import { mountLayers } from "./pad/layers.js";
import { mountNotices } from "./pad/notices.js";
import { mountPads } from "./pad/pads.js";
import { mountVoice } from "./pad/voice.js";
import { mountAttention } from "./shell/attention.js";
import { mountConnection } from "./shell/connection.js";
import { mountHelm } from "./shell/helm.js";
import { mountNavigation } from "./shell/navigation.js";
import { mountStatus } from "./shell/status.js";
import { createStore } from "./state/store.js";
import { mountLog } from "./ui/log.js";

const PARTS = [
  mountNavigation, mountConnection, mountStatus, mountHelm, mountApproval, mountQuestion,
  mountPads, mountLayers, mountVoice, mountNotices, mountAgentChanges, mountAnnotation, mountLog("log"),
  mountEditor, mountHistory,
  mountRoster, mountLog("actions"), mountTraces,
  mountChecklist, mountCheckup, mountPower,
];

const { dispatch, onChange, onFrame } = createStore();
const session = createSession();
const api = createApi(session);
/** @type {Context} */
const context = {
  call: api.call,
  commands: createCommands(api, dispatch),
  dispatch,
  refresh: createRefresher(api, dispatch),
  set: (values) => dispatch({ type: "set", values }),
};

for (const mount of PARTS) onFrame(mount(context));
onChange(watchPads);
// A background tab gets no frames, and that is exactly when it has to call for attention.
onChange(mountAttention(context));

await session.start();
await stayConnected(session, api, context);
