// Wiring. Events flow one way: daemon/ -> state/ -> views/. The person's input goes back as operations.

import { createApi } from "./daemon/api.js";
import { createCommands } from "./daemon/commands.js";
import { stayConnected } from "./daemon/link.js";
import { createSession } from "./daemon/session.js";
import { createEchoGuard } from "./input/echo-guard.js";
import { createStore } from "./state/store.js";
import { mountAnnotation } from "./views/annotation.js";
import { mountApproval } from "./views/approval.js";
import { mountAttention } from "./views/attention.js";
import { mountConnection } from "./views/connection.js";
import { mountDisplay } from "./views/display.js";
import { mountHelm } from "./views/helm.js";
import { mountKeys } from "./views/keys.js";
import { mountLayers } from "./views/layers.js";
import { mountLog } from "./views/log.js";
import { mountNotices } from "./views/notices.js";
import { mountPower } from "./views/power.js";
import { mountQuestion } from "./views/question.js";
import { mountStatus } from "./views/status.js";
import { mountVoice } from "./views/voice.js";
import { mountWheel } from "./views/wheel.js";

const VIEWS = [
  mountConnection,
  mountStatus,
  mountPower,
  mountHelm,
  mountDisplay,
  mountKeys,
  mountWheel,
  mountLayers,
  mountApproval,
  mountQuestion,
  mountVoice,
  mountNotices,
  mountAnnotation,
  mountLog,
];

const store = createStore();
const session = createSession();
const api = createApi(session);
const guard = createEchoGuard();
const commands = createCommands(api, guard, store.dispatch);

for (const mount of VIEWS) store.onFrame(mount({ commands, guard, dispatch: store.dispatch }));
store.onChange(guard.observe);
// A background tab gets no frames, and that is exactly when it has to call for attention.
store.onChange(mountAttention());

await session.start();
await stayConnected(session, api, store.dispatch);
