// The shapes the daemon sends, and the HUD's own state. Types only: no browser loads this file.

/**
 * @typedef {{x: number, y: number, w: number, h: number}} Box In key units, from the top left.
 * @typedef {Box & {name: string, round: boolean}} KeyShape
 * @typedef {{label: string, detail: string, suspended?: string}} Binding
 * @typedef {{label: string, origin: "layer" | "set", cw?: Binding, ccw?: Binding}} WheelBinding
 * @typedef {{layer: number, layer_label: string, name: string,
 *   keys: Record<string, Binding | undefined>, wheel: WheelBinding | null}} Layer
 * @typedef {{pad: string, title: string, width: number, height: number,
 *   keys: KeyShape[], wheel?: Box | null, layers: Layer[]}} PadView
 */

/**
 * @typedef {"connected" | "asleep" | "absent" | "denied" | "busy" | "failed" | "released"} DeviceState
 * @typedef {{pad: string, first: boolean, state: DeviceState, message: string, replay: boolean}} Device
 * @typedef {{backend?: string, ready: boolean, message: string}} InputBackend
 * @typedef {{holder: string | null, halted: boolean, armed: boolean, halt_key: string}} Helm
 * @typedef {"connected" | "absent" | "denied" | "busy" | "failed" | "released"} BoardState
 * @typedef {{state: BoardState, message: string, port?: string, firmware?: string}} Board
 * @typedef {{pad: string, battery_percent: number, charging: boolean}} Battery
 * @typedef {{line?: number, column?: number, message: string, hint?: string}} Problem
 * @typedef {{path: string, problems: Problem[]}} Config
 * @typedef {{id: string, caller: string, summary: string, content: string[],
 *   expires_at: number, approve_key: string, deny_key: string}} Approval
 * @typedef {{id: string, caller: string, question: string, choices: string[],
 *   keys: string[], dismiss_key: string, expires_at: number}} Question The last choices may have no key.
 * @typedef {"file" | "hud" | "cli" | "agent" | "voice"} Origin
 */

/**
 * @typedef {{id: number, text: string}} VoiceCommand
 * @typedef {"done" | "failed" | "timed_out" | "halted" | "refused"} VoiceOutcome
 * @typedef {VoiceCommand & {outcome: VoiceOutcome, response: string}} VoiceResult
 * @typedef {{listening: "idle" | "recording" | "transcribing", dictation: string | null, setup: string | null,
 *   notice: string | null, working: VoiceCommand | null, waiting: number, last: VoiceResult | null}} Voice
 */

/**
 * @typedef {{ts: number, source?: string} & (
 *   | {kind: "button_press" | "button_release", pad: string, keys: string[], held: string[]}
 *   | {kind: "wheel", pad: string, keys: string[], held: string[], wheel_direction: "cw" | "ccw"}
 *   | {kind: "keys_held", pad: string, held: string[]}
 *   | {kind: "battery"} & Battery
 *   | {kind: "layer_change", layer: number}
 *   | {kind: "wheel_state", value: number}
 *   | {kind: "wheel_binding_change", binding: unknown}
 *   | {kind: "annotation", payload: unknown}
 *   | {kind: "command_request" | "hud_focus"}
 *   | {kind: "device_state"} & Device
 *   | {kind: "input_state"} & InputBackend
 *   | {kind: "helm_state"} & Helm
 *   | {kind: "board_state"} & Board
 *   | {kind: "voice_state"} & Voice
 *   | {kind: "voice_command_received"} & VoiceCommand
 *   | {kind: "voice_command_done"} & VoiceResult
 *   | {kind: "config_state"} & Config
 *   | {kind: "config_change", id: number, origin: Origin, agent?: string | null, summary: string}
 *   | {kind: "keymap_state", apps: string[], locked: boolean}
 *   | {kind: "agent_key", pad: string, key: string, label: string}
 *   | {kind: "question_state", pending: Question | null}
 *   | {kind: "approval_state", pending: Approval | null, waiting: number}
 *   | {kind: "approval_result", id: string, verdict: "approved" | "denied" | "expired", summary: string}
 *   | {kind: "action_failed" | "binding_suspended", control: string, label: string, message: string}
 *   | {kind: "simulated_input", input: string}
 * )} DaemonEvent
 */

/**
 * @typedef {"plain" | "good" | "info" | "warn" | "error"} Tone
 * @typedef {{tag: string, text: string, tone: Tone}} LogLine
 * @typedef {LogLine & {id: number, ts: number, count: number}} LogRow
 * @typedef {{id: string, title: string, message: string, count: number}} Failure
 * @typedef {"connecting" | "online" | "offline" | "locked"} Connection
 * @typedef {"restart" | "stop" | "disable"} Control
 */

/**
 * @typedef {object} State
 * @property {Connection} connection
 * @property {{action: Control, note?: string} | null} farewell What this page asked for, to explain going offline.
 * @property {boolean} service Whether the daemon is installed as a service, and so can be disabled.
 * @property {string | null} firstPad The name of the one pad that the page draws.
 * @property {PadView | null} pad
 * @property {number | null} layer
 * @property {string[]} held
 * @property {Record<string, string[]>} heldElsewhere By pad, for the others. A new object at each of their moves.
 * @property {Record<string, number>} presses A count per key, so a press shorter than a frame still shows.
 * @property {number} wheelTicks Net ticks seen. Unlike the value, nobody can set it: it is the wheel's angle.
 * @property {number | null} wheelValue
 * @property {Battery | null} battery
 * @property {Device | null} device
 * @property {InputBackend | null} input
 * @property {Helm | null} helm
 * @property {Board | null} board Stays null if the daemon uses no board.
 * @property {Voice | null} voice
 * @property {VoiceCommand | null} heard The latest command, until it has ended.
 * @property {Config | null} config
 * @property {unknown} annotation
 * @property {Approval | null} approval
 * @property {number} approvalsWaiting
 * @property {Question | null} question
 * @property {number} focusRequests
 * @property {Failure[]} failures Newest first.
 * @property {LogRow[]} log Newest first.
 */

/**
 * @typedef {{type: "connection", connection: Connection}
 *   | {type: "event", event: DaemonEvent}
 *   | {type: "history", events: DaemonEvent[], firstPad: string | null}
 *   | {type: "pad", pad: PadView}
 *   | {type: "service", service: boolean}
 *   | {type: "farewell", farewell: State["farewell"]}
 *   | {type: "failure", title: string, message: string}
 *   | {type: "dismiss", id: string}} Message
 */

/**
 * What a view is given to act with.
 * @typedef {object} Context
 * @property {import("./daemon/commands.js").Commands} commands
 * @property {import("./input/echo-guard.js").EchoGuard} guard
 * @property {(message: Message) => void} dispatch
 */

/** @typedef {(state: State) => void} Render */

export {};
