// The shapes the daemon sends, and the HUD's own state. No browser loads this file.

/** In key units, from the top left. */
type Box = { x: number; y: number; w: number; h: number };
type Binding = { label: string; detail: string; suspended?: string };
type WheelBinding = { label: string; origin: "layer" | "set"; cw?: Binding; ccw?: Binding };
type Layer = {
  layer: number; layer_label: string; name: string;
  keys: Record<string, Binding>; pairs: Record<string, Binding>; wheels: Record<string, WheelBinding>;
};
type PadView = {
  pad: string; title: string; width: number; height: number; layers: Layer[];
  keys: (Box & { name: string; round: boolean })[]; wheels: Box[]; wheel_names: string[];
};

/** A TOML table from the config. The daemon validates its contents. */
type Table = Record<string, any>;
type Keymap = Table & { layers: Table[]; layer_ids: number[]; apps: Table[]; wheels: Table; pads: { pad: string; keys: string[] }[] };
type Change = { id: number; at: number; origin: string; agent?: string; summary: string; diff: string; undoes?: number; undone: boolean };

type Device = { pad: string; first: boolean; state: string; message: string; replay: boolean };
type Battery = { pad: string; battery_percent: number; charging: boolean };
type InputBackend = { backend?: string; ready: boolean; message: string };
type Helm = { holder: string | null; holder_id?: string; halted: boolean; armed: boolean; halt_key: string };
type Board = { state: string; message: string; port?: string; firmware?: string };
type Config = { path: string; problems: { line?: number; column?: number; message: string; hint?: string }[] };
type Prompt = { id: string; caller: string; shown_at: number; expires_at: number };
type Approval = Prompt & { summary: string; content: string[]; private: boolean; approve_key: string; deny_key: string };
type Question = Prompt & { question: string; choices: string[]; keys: string[]; dismiss_key: string };
type Agent = { id: string; name: string; scopes: string[]; token?: string; connected_at: number; revoked: boolean };
type AgentAction = { ts: number; agent: string; summary: string; ok: boolean; error?: string };
type SetWheel = { ts: number; binding: unknown; agent?: string; previous?: unknown };
type Finding = { part: string; status: "ok" | "off" | "failed"; detail: string };

type VoiceCommand = { id: number; text: string };
type VoiceResult = VoiceCommand & { outcome: string; response: string };
type Voice = {
  listening: "idle" | "recording" | "transcribing"; setup: string | null; notice: string | null;
  working: VoiceCommand | null; waiting: number; last: VoiceResult | null;
};

type KeyEvent = { pad: string; keys: string[]; held: string[] };
type DaemonEvent = { ts: number; source?: string } & (
  | { kind: "button_press" | "button_release" | "keys_held" } & KeyEvent
  | { kind: "wheel"; wheel?: string; wheel_direction: "cw" | "ccw" } & KeyEvent
  | { kind: "battery" } & Battery
  | { kind: "layer_change"; layer: number }
  | { kind: "wheel_state"; value: number }
  | { kind: "wheel_binding_change" } & SetWheel
  | { kind: "annotation"; payload: unknown }
  | { kind: "command_request" | "hud_focus" }
  | { kind: "device_state" } & Device
  | { kind: "input_state" } & InputBackend
  | { kind: "helm_state" } & Helm
  | { kind: "board_state" } & Board
  | { kind: "voice_state" } & Voice
  | { kind: "voice_command_received" } & VoiceCommand
  | { kind: "voice_command_done" } & VoiceResult
  | { kind: "config_state" } & Config
  | { kind: "config_change" } & Change
  | { kind: "keymap_state"; apps: string[]; locked: boolean }
  | { kind: "agents_state"; agents: Agent[]; omitted?: number }
  | { kind: "agent_action" } & AgentAction
  | { kind: "agent_key"; pad: string; key: string; label: string }
  | { kind: "question_state"; pending: Question | null }
  | { kind: "approval_state"; pending: Approval | null; waiting: number }
  | { kind: "approval_result"; verdict: string; summary: string }
  | { kind: "action_failed" | "binding_suspended"; control: string; label: string; message: string }
  | { kind: "simulated_input"; input: string }
);

type Tone = "plain" | "good" | "info" | "warn" | "error";
type StatusText = { text: string; tone: Tone; hint?: string };
type LogLine = { tag: string; text: string; tone: Tone };
type LogRow = LogLine & { id: number; ts: number; count: number };
type Failure = { title: string; message: string; count: number };
type PowerAction = "restart" | "stop" | "disable";
/** `presses` is a counter, so a press shorter than one frame still shows. `ticks` is each wheel's rotation. */
type LivePad = { device?: Device; battery?: Battery; held: string[]; presses: Record<string, number>; ticks: Record<string, number> };

type State = {
  connection: "connecting" | "online" | "offline" | "locked";
  /** The restart, stop or disable that this page requested. It explains why the daemon is offline. */
  powerRequest: { action: PowerAction; note?: string } | null;
  view: string;
  service: boolean;
  firstPad: string | null;
  pads: Record<string, LivePad>;
  padEventCount: number;
  padViews: PadView[];
  /** Quarter turns, by pad. */
  rotations: Record<string, number>;
  keymap: Keymap | null;
  changes: Change[];
  layer: number | null;
  preview: number | null;
  front: { apps: string[]; locked: boolean } | null;
  wheelValue: number | null;
  setWheel: SetWheel | null;
  input: InputBackend | null;
  helm: Helm | null;
  board: Board | null;
  voice: Voice | null;
  heard: VoiceCommand | null;
  config: Config | null;
  annotation: unknown;
  approval: Approval | null;
  approvalsWaiting: number;
  question: Question | null;
  agents: Agent[];
  agentsOmitted: number;
  findings: Finding[];
  focusRequests: number;
  failures: Failure[];
  actions: LogRow[];
  log: LogRow[];
};

type Message =
  | { type: "connection"; connection: State["connection"] }
  | { type: "event"; event: DaemonEvent }
  | { type: "history"; events: DaemonEvent[]; actions: AgentAction[]; firstPad: string | null }
  | { type: "set"; values: Partial<State> }
  | { type: "failure"; title: string; message: string }
  | { type: "dismiss"; title: string };
type Dispatch = (message: Message) => void;

type Api = ReturnType<typeof import("./daemon/api.js").createApi>;
type Session = ReturnType<typeof import("./daemon/session.js").createSession>;
type Commands = ReturnType<typeof import("./daemon/commands.js").createCommands>;
type Context = {
  call: Api["call"]; commands: Commands; dispatch: Dispatch; set: (values: Partial<State>) => void;
  /** Reloads the keymap. Resolves when a load that started after this call has finished. */
  refresh: () => Promise<Keymap | void>;
};
type Render = (state: State) => void;
type Mount = (context: Context) => Render;
type Child = Node | string | false | null | undefined;

/** A part of the keymap that holds bindings: all layers, one layer, or an app profile. `target` identifies it in operation params. */
type KeymapSection = {
  id: string; name: string; table: Table; target: { layer?: string | number; app?: string; profile?: number }; parent?: KeymapSection;
  /** Unlike `id`, this does not change when sections are reordered. */
  identity: string;
};
/** What the editor passes to each panel. */
type PanelContext = {
  call: Api["call"]; keymap: Keymap; section: KeymapSection;
  /** Calls an operation that edits the keymap. Resolves after the keymap has been reloaded. */
  change: Api["call"];
  open: (panelId: string, sectionId?: string) => void;
  /** Shows a success message, and optionally opens another panel. */
  done: (message: string, panelId?: string, sectionId?: string) => void;
};
type Panel = { title: string; note?: string; body: Child[] };
