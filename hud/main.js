// Entry point. Events flow one way: daemon/ -> state/ -> views. User input goes back as operation calls.

import { mountApproval } from "./agents/approval.js";
import { mountAgentChanges } from "./agents/changes.js";
import { mountQuestion } from "./agents/question.js";
import { mountAgentList } from "./agents/agent-list.js";
import { mountTraces } from "./agents/traces.js";
import { createApi } from "./daemon/api.js";
import { createCommands } from "./daemon/commands.js";
import { createRefresher } from "./daemon/keymap.js";
import { maintainConnection } from "./daemon/event-socket.js";
import { createSession } from "./daemon/session.js";
import { mountEditor } from "./editor/editor.js";
import { mountHistory } from "./editor/history.js";
import { mountChecklist } from "./health/checklist.js";
import { mountDiagnostics } from "./health/diagnostics.js";
import { mountPower } from "./health/power.js";
import { watchPads } from "./input/echo-guard.js";
import { mountAnnotation } from "./pad/annotation.js";
import { mountLayers } from "./pad/layers.js";
import { mountNotices } from "./pad/notices.js";
import { mountPads } from "./pad/pads.js";
import { mountVoice } from "./pad/voice.js";
import { mountFocusRequest } from "./shell/focus-request.js";
import { mountConnection } from "./shell/connection.js";
import { mountHelm } from "./shell/helm.js";
import { mountNavigation } from "./shell/navigation.js";
import { mountStatus } from "./shell/status.js";
import { createStore } from "./state/store.js";
import { mountLog } from "./ui/log.js";

const COMPONENTS = [
  mountNavigation, mountConnection, mountStatus, mountHelm, mountApproval, mountQuestion,
  mountPads, mountLayers, mountVoice, mountNotices, mountAgentChanges, mountAnnotation, mountLog("log"),
  mountEditor, mountHistory,
  mountAgentList, mountLog("actions"), mountTraces,
  mountChecklist, mountDiagnostics, mountPower,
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

for (const mount of COMPONENTS) onFrame(mount(context));
onChange(watchPads);
// Runs on every change, because a background tab gets no animation frames.
onChange(mountFocusRequest(context));

await session.start();
await maintainConnection(session, api, context);
