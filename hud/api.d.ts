// Generated from the Rust types in src/api by `npm run hud-types`. Do not edit.

/**
 * Something that a pad, a client or the daemon did.
 */
export type ShortcutRemoteEvent = {
  /**
   * Unix milliseconds.
   */
  ts: number;
} & ShortcutRemoteEvent1;
export type ShortcutRemoteEvent1 =
  | (KeyPress & {
      kind: "button_press";
    })
  | (KeyPress & {
      kind: "wheel";
    })
  | (KeyRelease & {
      kind: "button_release";
    })
  | {
      kind: "keys_held";
      pad: string;
      held: string[];
    }
  | (Battery & {
      kind: "battery";
    })
  | {
      kind: "layer_change";
      layer: number;
      source: string;
    }
  | {
      kind: "wheel_state";
      value: WheelValue;
      source: string;
    }
  | {
      kind: "wheel_binding_change";
      binding: unknown;
      source: string;
      /**
       * The agent that set it, and the binding before.
       */
      agent?: string | null;
      previous?: unknown;
    }
  | {
      kind: "annotation";
      payload: unknown;
      source: string;
    }
  /**
   * The voice key was pressed.
   */
  | {
      kind: "command_request";
      source: string;
    }
  /**
   * An open HUD should come forward, in place of a new tab.
   */
  | {
      kind: "hud_focus";
      source: string;
    }
  /**
   * A failed read of a pad. It is only in `get_recent_events`.
   */
  | {
      kind: "error";
      message: string;
    }
  | (DeviceState & {
      kind: "device_state";
    })
  | (InputState & {
      kind: "input_state";
    })
  | (ConfigState & {
      kind: "config_state";
    })
  | {
      kind: "config_change";
      id: number;
      origin: ChangeOrigin;
      agent: string | null;
      summary: string;
    }
  /**
   * The bindings in force have changed, though the layer and the config have not.
   */
  | {
      kind: "keymap_state";
      apps: string[];
      locked: boolean;
    }
  | {
      kind: "agent_key";
      pad: string;
      key: string;
      label: string;
    }
  | (ApprovalState & {
      kind: "approval_state";
    })
  | {
      kind: "question_state";
      pending: Question | null;
    }
  /**
   * Sent at most four times a second, with the newest 100 agents.
   */
  | {
      kind: "agents_state";
      agents: AgentInfo[];
      omitted: number;
    }
  | {
      kind: "coding_sessions";
      sessions: CodingSession[];
    }
  | (AgentAction & {
      kind: "agent_action";
    })
  | (HelmState & {
      kind: "helm_state";
    })
  | (BoardState & {
      kind: "board_state";
    })
  | (VoiceState & {
      kind: "voice_state";
    })
  | (VoiceCommand & {
      kind: "voice_command_received";
    })
  | (VoiceDone & {
      kind: "voice_command_done";
    })
  | {
      kind: "approval_result";
      id: string;
      verdict: ApprovalVerdict;
      summary: string;
      /**
       * Who asked.
       */
      caller: string;
    }
  | (BindingProblem & {
      kind: "action_failed";
    })
  | (BindingProblem & {
      kind: "binding_suspended";
    })
  | {
      kind: "simulated_input";
      input: string;
    };
/**
 * The wheel's count. Whole values are written without a fraction.
 */
export type WheelValue = number;
/**
 * The state of the link to a device.
 */
export type ConnectionState = "connected" | "asleep" | "absent" | "denied" | "busy" | "failed" | "released";
/**
 * Where a change came from.
 */
export type ChangeOrigin = "file" | "hud" | "cli" | "agent" | "voice" | "key";
export type CodingTool = "claude" | "codex";
export type CodingState = "working" | "waiting_for_permission" | "waiting_for_answer" | "done" | "gone";
/**
 * The voice key's current phase.
 */
export type VoicePhase =
  | "idle"
  | "recording"
  | "transcribing"
  /**
   * No sound has arrived yet.
   */
  | "starting";
/**
 * `done` means the agent exited normally. `acted` says whether it changed anything.
 */
export type VoiceOutcome = "done" | "failed" | "timed_out" | "halted" | "refused";
/**
 * How an approval ended.
 */
export type ApprovalVerdict =
  | "approved"
  | "denied"
  | "expired"
  /**
   * Left to the prompt in the coding session's terminal.
   */
  | "passed";
export type Scope = "observe" | "screen" | "input" | "configure" | "control";
export type TargetOs = "macos" | "windows" | "linux";
/**
 * `sent` means the input was sent, not that an app acted on it.
 */
export type InputOutcome = "sent" | "simulated" | "nothing_held";
export type InputRoute = "board" | "software";
/**
 * How an action reached the app.
 */
export type ActionMethod = "input" | "accessibility";
/**
 * How an app launch ended.
 */
export type LaunchOutcome = "started" | "reused" | "no_window";
/**
 * The event of a press, or the end of the wait because the pad was released.
 */
export type PressOrAbort =
  | ShortcutRemoteEvent
  | {
      ts: number;
      aborted: boolean;
      reason: string;
    };
/**
 * `off` is for a part that is absent or not set up, which is no fault.
 */
export type Health = "ok" | "off" | "failed";
export type ElementRole =
  | "button"
  | "toggle"
  | "checkbox"
  | "radio"
  | "link"
  | "tab"
  | "menu"
  | "menuitem"
  | "item"
  | "row"
  | "cell"
  | "header"
  | "field"
  | "password"
  | "combo"
  | "spin"
  | "slider"
  | "scrollbar"
  | "terminal"
  | "text"
  | "heading"
  | "image"
  | "progress"
  | "canvas"
  | "window"
  | "dialog"
  | "filedialog"
  | "document"
  | "list"
  | "table"
  | "tree"
  | "tabs"
  | "menubar"
  | "toolbar"
  | "scroller"
  | "group";

export interface ApiSchema {
  operations: {
    halt_agents: {
      params: {
        /**
         * Also refuse the tool calls of Claude Code and Codex sessions
         */
        coding_sessions?: boolean;
      };
      result: HaltResult;
    };
    resume_agents: {
      params: {
        [k: string]: never;
      };
      result: HaltResult;
    };
    list_agent_actions: {
      params: {
        [k: string]: never;
      };
      result: AgentActions;
    };
    list_agents: {
      params: {
        [k: string]: never;
      };
      result: AgentList;
    };
    revoke_agent: {
      params: {
        /**
         * From `list_agents` or the `agents_state` event.
         */
        id: string;
      };
      result: AccessChange;
    };
    restore_agent: {
      params: {
        /**
         * From `list_agents` or the `agents_state` event.
         */
        id: string;
      };
      result: AccessChange;
    };
    list_tokens: {
      params: {
        [k: string]: never;
      };
      result: TokenList;
    };
    create_token: {
      params: {
        /**
         * Letters, digits, `.`, `_` and `-`.
         */
        name: string;
        /**
         * Of observe, screen, input, configure and control. By default all but control.
         */
        scopes?: ("observe" | "screen" | "input" | "configure" | "control")[] | null;
      };
      result: AccessChange2;
    };
    revoke_token: {
      params: {
        /**
         * As `list_tokens` gives it.
         */
        name: string;
      };
      result: AccessChange3;
    };
    show_coding_session: {
      params: {
        /**
         * Its id or its name.
         */
        session?: string | null;
        /**
         * Instead, the one this many places after the one that was brought up last.
         */
        step?: number | null;
      };
      result: CodingSessionShown;
    };
    pass_request: {
      params: {
        /**
         * Answers only if this request is the one shown.
         */
        id?: string | null;
      };
      result: ApprovalDecision;
    };
    step_requests: {
      params: {
        /**
         * Towards the previous one.
         */
        back?: boolean;
      };
      result: ApprovalState;
    };
    get_keymap: {
      params: {
        [k: string]: never;
      };
      result: KeymapInfo;
    };
    set_key_binding: {
      /**
       * A parameter of each operation that may need approval. `Approvals::poll` handles calls with it.
       */
      params: {
        /**
         * Such as K3, K9+K10 or deck.K3.
         */
        key: string;
        /**
         * As in the config; null unbinds. A chord such as "primary+z"; or one of {text}, {scroll}, {mouse},
         * {run: [program, ...args]}, {open}, {app}, {menu: [path]}, {click: name}, {place}, {steps}, {do}, {layer}, {hold_layer}, {toggle_layer}, {hold_wheel}, each
         * with label?, repeat?; or {agent: label} to only raise an event; or {tap?, hold?, double?} of those.
         */
        action?: unknown;
        /**
         * A number or name. Without it, for every layer that does not bind the key itself.
         */
        layer?: unknown;
        /**
         * Only while the app with this in its name is in front.
         */
        app?: string | null;
        /**
         * Which of `get_keymap`'s `apps`, from 1, if several are for that app.
         */
        profile?: number | null;
        /**
         * In place of the pad's name in front of `key`.
         */
        pad?: string | null;
        /**
         * From `get_keymap`. The edit is refused if the config has changed since.
         */
        revision?: string | null;
        /**
         * The person only: joins this edit to the newest change, which has this id, so that one undo takes back both.
         */
        amend?: number | null;
        /**
         * Checks it and gives the diff, and changes nothing.
         */
        dry_run?: boolean;
        /**
         * From a CONFIRMATION_REQUIRED answer, to learn how the request ended. Nothing is changed then.
         */
        confirmation_token?: string | null;
      };
      result: EditResult;
    };
    teach_key: {
      /**
       * A parameter of each operation that may need approval. `Approvals::poll` handles calls with it.
       */
      params: {
        /**
         * Such as K5.
         */
        key: string;
        /**
         * What the job is, in a word or two.
         */
        label?: string | null;
        /**
         * A number or name. Without it, the layer that is active now.
         */
        layer?: unknown;
        /**
         * Only this many of the turn's last steps.
         */
        last_steps?: number | null;
        /**
         * From `get_keymap`. The edit is refused if the config has changed since.
         */
        revision?: string | null;
        /**
         * The person only: joins this edit to the newest change, which has this id, so that one undo takes back both.
         */
        amend?: number | null;
        /**
         * Checks it and gives the diff, and changes nothing.
         */
        dry_run?: boolean;
        /**
         * From a CONFIRMATION_REQUIRED answer, to learn how the request ended. Nothing is changed then.
         */
        confirmation_token?: string | null;
      };
      result: EditResult;
    };
    create_layer: {
      /**
       * A parameter of each operation that may need approval. `Approvals::poll` handles calls with it.
       */
      params: {
        /**
         * Any of {name, wheel, keys}, as in the config. `keys` merges key by key; null removes.
         */
        settings?: {
          [k: string]: unknown;
        } | null;
        /**
         * Where among the layers it goes, from 1.
         */
        position?: number | null;
        /**
         * From `get_keymap`. The edit is refused if the config has changed since.
         */
        revision?: string | null;
        /**
         * The person only: joins this edit to the newest change, which has this id, so that one undo takes back both.
         */
        amend?: number | null;
        /**
         * Checks it and gives the diff, and changes nothing.
         */
        dry_run?: boolean;
        /**
         * From a CONFIRMATION_REQUIRED answer, to learn how the request ended. Nothing is changed then.
         */
        confirmation_token?: string | null;
      };
      result: EditResult;
    };
    update_layer: {
      /**
       * A parameter of each operation that may need approval. `Approvals::poll` handles calls with it.
       */
      params: {
        /**
         * Its number or name.
         */
        layer: unknown;
        /**
         * Any of {name, wheel, keys}, as in the config. `keys` merges key by key; null removes.
         */
        settings?: {
          [k: string]: unknown;
        } | null;
        /**
         * Where among the layers it goes, from 1.
         */
        position?: number | null;
        /**
         * From `get_keymap`. The edit is refused if the config has changed since.
         */
        revision?: string | null;
        /**
         * The person only: joins this edit to the newest change, which has this id, so that one undo takes back both.
         */
        amend?: number | null;
        /**
         * Checks it and gives the diff, and changes nothing.
         */
        dry_run?: boolean;
        /**
         * From a CONFIRMATION_REQUIRED answer, to learn how the request ended. Nothing is changed then.
         */
        confirmation_token?: string | null;
      };
      result: EditResult;
    };
    delete_layer: {
      /**
       * A parameter of each operation that may need approval. `Approvals::poll` handles calls with it.
       */
      params: {
        /**
         * Its number or name.
         */
        layer: unknown;
        /**
         * From `get_keymap`. The edit is refused if the config has changed since.
         */
        revision?: string | null;
        /**
         * The person only: joins this edit to the newest change, which has this id, so that one undo takes back both.
         */
        amend?: number | null;
        /**
         * Checks it and gives the diff, and changes nothing.
         */
        dry_run?: boolean;
        /**
         * From a CONFIRMATION_REQUIRED answer, to learn how the request ended. Nothing is changed then.
         */
        confirmation_token?: string | null;
      };
      result: EditResult;
    };
    set_wheel: {
      /**
       * A parameter of each operation that may need approval. `Approvals::poll` handles calls with it.
       */
      params: {
        /**
         * Its name under [wheels].
         */
        name: string;
        /**
         * From `get_keymap`. The edit is refused if the config has changed since.
         */
        revision?: string | null;
        /**
         * The person only: joins this edit to the newest change, which has this id, so that one undo takes back both.
         */
        amend?: number | null;
        /**
         * Checks it and gives the diff, and changes nothing.
         */
        dry_run?: boolean;
        /**
         * From a CONFIRMATION_REQUIRED answer, to learn how the request ended. Nothing is changed then.
         */
        confirmation_token?: string | null;
        /**
         * {cw?, ccw?, label?, divisor?, acceleration?}. A layer or an app uses it by name, in its `wheel`.
         */
        wheel: {
          [k: string]: unknown;
        };
      };
      result: EditResult;
    };
    delete_wheel: {
      /**
       * A parameter of each operation that may need approval. `Approvals::poll` handles calls with it.
       */
      params: {
        /**
         * Its name under [wheels].
         */
        name: string;
        /**
         * From `get_keymap`. The edit is refused if the config has changed since.
         */
        revision?: string | null;
        /**
         * The person only: joins this edit to the newest change, which has this id, so that one undo takes back both.
         */
        amend?: number | null;
        /**
         * Checks it and gives the diff, and changes nothing.
         */
        dry_run?: boolean;
        /**
         * From a CONFIRMATION_REQUIRED answer, to learn how the request ended. Nothing is changed then.
         */
        confirmation_token?: string | null;
      };
      result: EditResult;
    };
    create_app_profile: {
      /**
       * A parameter of each operation that may need approval. `Approvals::poll` handles calls with it.
       */
      params: {
        /**
         * A part of the app's name, as in its profile's `match`.
         */
        app: string;
        /**
         * For a profile that is for one layer alone.
         */
        layer?: unknown;
        /**
         * Which of `get_keymap`'s `apps`, from 1, if several are for that app.
         */
        profile?: number | null;
        /**
         * From `get_keymap`. The edit is refused if the config has changed since.
         */
        revision?: string | null;
        /**
         * The person only: joins this edit to the newest change, which has this id, so that one undo takes back both.
         */
        amend?: number | null;
        /**
         * Checks it and gives the diff, and changes nothing.
         */
        dry_run?: boolean;
        /**
         * From a CONFIRMATION_REQUIRED answer, to learn how the request ended. Nothing is changed then.
         */
        confirmation_token?: string | null;
        /**
         * Any of {match, wheel, keys}, as in the config. `keys` merges key by key; null removes.
         */
        settings: {
          [k: string]: unknown;
        };
      };
      result: EditResult;
    };
    set_app_profile: {
      /**
       * A parameter of each operation that may need approval. `Approvals::poll` handles calls with it.
       */
      params: {
        /**
         * A part of the app's name, as in its profile's `match`.
         */
        app: string;
        /**
         * For a profile that is for one layer alone.
         */
        layer?: unknown;
        /**
         * Which of `get_keymap`'s `apps`, from 1, if several are for that app.
         */
        profile?: number | null;
        /**
         * From `get_keymap`. The edit is refused if the config has changed since.
         */
        revision?: string | null;
        /**
         * The person only: joins this edit to the newest change, which has this id, so that one undo takes back both.
         */
        amend?: number | null;
        /**
         * Checks it and gives the diff, and changes nothing.
         */
        dry_run?: boolean;
        /**
         * From a CONFIRMATION_REQUIRED answer, to learn how the request ended. Nothing is changed then.
         */
        confirmation_token?: string | null;
        /**
         * Any of {match, wheel, keys}, as in the config. `keys` merges key by key; null removes.
         */
        settings: {
          [k: string]: unknown;
        };
      };
      result: EditResult;
    };
    delete_app_profile: {
      /**
       * A parameter of each operation that may need approval. `Approvals::poll` handles calls with it.
       */
      params: {
        /**
         * A part of the app's name, as in its profile's `match`.
         */
        app: string;
        /**
         * For a profile that is for one layer alone.
         */
        layer?: unknown;
        /**
         * Which of `get_keymap`'s `apps`, from 1, if several are for that app.
         */
        profile?: number | null;
        /**
         * From `get_keymap`. The edit is refused if the config has changed since.
         */
        revision?: string | null;
        /**
         * The person only: joins this edit to the newest change, which has this id, so that one undo takes back both.
         */
        amend?: number | null;
        /**
         * Checks it and gives the diff, and changes nothing.
         */
        dry_run?: boolean;
        /**
         * From a CONFIRMATION_REQUIRED answer, to learn how the request ended. Nothing is changed then.
         */
        confirmation_token?: string | null;
        /**
         * Also for the other apps that share the profile.
         */
        whole?: boolean;
      };
      result: EditResult;
    };
    get_config_history: {
      params: {
        /**
         * Only changes older than the one with this id.
         */
        before?: number | null;
        /**
         * How many at most.
         */
        limit?: number;
      };
      result: ConfigHistory;
    };
    undo_config_change: {
      /**
       * A parameter of each operation that may need approval. `Approvals::poll` handles calls with it.
       */
      params: {
        /**
         * Goes back to just before the change with this id, and so takes back all later ones too.
         * Without it, undoes the newest change still in effect.
         */
        change?: number | null;
        /**
         * Instead, brings back the change that was undone last.
         */
        redo?: boolean;
        /**
         * Takes back `change` alone, and keeps the later ones.
         */
        alone?: boolean;
        /**
         * From `get_keymap`. The edit is refused if the config has changed since.
         */
        revision?: string | null;
        /**
         * The person only: joins this edit to the newest change, which has this id, so that one undo takes back both.
         */
        amend?: number | null;
        /**
         * Checks it and gives the diff, and changes nothing.
         */
        dry_run?: boolean;
        /**
         * From a CONFIRMATION_REQUIRED answer, to learn how the request ended. Nothing is changed then.
         */
        confirmation_token?: string | null;
      };
      result: EditResult;
    };
    clear_config_history: {
      params: {
        [k: string]: never;
      };
      result: ConfigHistory;
    };
    import_keymap: {
      /**
       * A parameter of each operation that may need approval. `Approvals::poll` handles calls with it.
       */
      params: {
        /**
         * The text of XP-Pen's config.xml, or of the adapter's xppen-mappings.json. The person may leave it out, for the driver's own file.
         */
        text?: string | null;
        /**
         * In place of `text`: the file's bytes, which may be UTF-8, UTF-16 or Windows-1252.
         */
        base64?: string | null;
        /**
         * The system that wrote it, if its key codes do not show that.
         */
        system?: "macos" | "windows" | "linux" | null;
        /**
         * From `get_keymap`. The edit is refused if the config has changed since.
         */
        revision?: string | null;
        /**
         * The person only: joins this edit to the newest change, which has this id, so that one undo takes back both.
         */
        amend?: number | null;
        /**
         * Checks it and gives the diff, and changes nothing.
         */
        dry_run?: boolean;
        /**
         * From a CONFIRMATION_REQUIRED answer, to learn how the request ended. Nothing is changed then.
         */
        confirmation_token?: string | null;
      };
      result: ImportReport;
    };
    get_xppen_mappings: {
      params: {
        [k: string]: never;
      };
      result: Mappings;
    };
    get_table: {
      params: {
        /**
         * Its id, or a part of its title or app. Without this, the window in front.
         */
        window?: number | string | null;
        /**
         * Its number in the outline. Without this, the window's main document, table or text field.
         */
        element?: number | null;
        /**
         * Such as "A1:C20" or "B7". Without this, from A1 to the last cell that is not empty.
         */
        range?: string | null;
      };
      result: TableRows;
    };
    get_clipboard: {
      params: {
        /**
         * How many characters to skip: an earlier page's `next_offset`.
         */
        offset?: number;
        /**
         * How many characters at most.
         */
        max_chars?: number;
      };
      result: ClipboardText;
    };
    set_cells: {
      /**
       * What every input operation takes beside its own parameters.
       */
      params: {
        /**
         * Its id, or a part of its title or app. Without this, the window in front.
         */
        window?: number | string | null;
        /**
         * Its number in the outline. Without this, the window's main document, table or text field.
         */
        element?: number | null;
        /**
         * The block's top left cell, such as "B2".
         */
        at: string;
        /**
         * A list of rows, each a list of numbers, or of strings that are taken as if typed: "=SUM(B2:B9)" is a formula. "" clears a cell, and null leaves it as it is.
         */
        rows: unknown[][];
        /**
         * Requires this back end.
         */
        backend?: "board" | "software" | null;
        /**
         * Checks everything and presses nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    select_text: {
      /**
       * What every input operation takes beside its own parameters.
       */
      params: {
        /**
         * Its id, or a part of its title or app. Without this, the window in front.
         */
        window?: number | string | null;
        /**
         * Its number in the outline. Without this, the window's main document, table or text field.
         */
        element?: number | null;
        /**
         * The passage, exactly as `get_text` gives it. It must occur once.
         */
        text: string;
        /**
         * Requires this back end.
         */
        backend?: "board" | "software" | null;
        /**
         * Checks everything and presses nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    replace_text: {
      /**
       * What every input operation takes beside its own parameters.
       */
      params: {
        /**
         * Its id, or a part of its title or app. Without this, the window in front.
         */
        window?: number | string | null;
        /**
         * Its number in the outline. Without this, the window's main document, table or text field.
         */
        element?: number | null;
        /**
         * The passage, exactly as `get_text` gives it. It must occur once; add the words around it if need be.
         */
        old: string;
        /**
         * What takes its place.
         */
        new: string;
        /**
         * Requires this back end.
         */
        backend?: "board" | "software" | null;
        /**
         * Checks everything and presses nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    invoke_menu: {
      /**
       * What every input operation takes beside its own parameters.
       */
      params: {
        /**
         * Its id, or a part of its title or app. Without this, the window in front.
         */
        window?: number | string | null;
        /**
         * Such as ["File", "Save As"]. Letter case, mnemonics and ellipses are ignored.
         */
        path: string[];
        /**
         * Requires this back end.
         */
        backend?: "board" | "software" | null;
        /**
         * Checks everything and presses nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    set_clipboard: {
      /**
       * What every input operation takes beside its own parameters.
       */
      params: {
        /**
         * What to put there.
         */
        text: string;
        /**
         * Requires this back end.
         */
        backend?: "board" | "software" | null;
        /**
         * Checks everything and presses nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    launch_app: {
      /**
       * A parameter of each operation that may need approval. `Approvals::poll` handles calls with it.
       */
      params: {
        /**
         * An id or name from `list_apps`. Any other program waits for the person's approval.
         */
        app: string;
        /**
         * Arguments for it. These wait for the person's approval too.
         */
        args?: string[] | null;
        /**
         * If it has a window already, brings that to the front and starts nothing.
         */
        reuse?: boolean;
        /**
         * How long to wait for its window.
         */
        timeout_ms?: number;
        /**
         * From a CONFIRMATION_REQUIRED answer, to learn how the request ended. Nothing is changed then.
         */
        confirmation_token?: string | null;
        /**
         * Checks everything and changes nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    activate_window: {
      /**
       * What every input operation takes beside its own parameters.
       */
      params: {
        /**
         * Its id, or a part of its title or app.
         */
        window: number | string;
        /**
         * Requires this back end.
         */
        backend?: "board" | "software" | null;
        /**
         * Checks everything and presses nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    set_window: {
      /**
       * What every input operation takes beside its own parameters.
       */
      params: {
        /**
         * Its id, or a part of its title or app. Without this, the window in front.
         */
        window?: number | string | null;
        /**
         * In place of a position and a size: that half of its monitor.
         */
        half?: "left" | "right" | "top" | "bottom" | null;
        /**
         * Of its `area` on the desktop.
         */
        x?: number | null;
        /**
         * Of its `area` on the desktop.
         */
        y?: number | null;
        /**
         * With its frame.
         */
        width?: number | null;
        /**
         * With its frame and title bar.
         */
        height?: number | null;
        /**
         * A position or a size implies `normal`.
         */
        state?: "normal" | "maximized" | "minimized" | null;
        /**
         * Requires this back end.
         */
        backend?: "board" | "software" | null;
        /**
         * Checks everything and presses nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    close_window: {
      /**
       * What every input operation takes beside its own parameters.
       */
      params: {
        /**
         * Its id, or a part of its title or app.
         */
        window: number | string;
        /**
         * Requires this back end.
         */
        backend?: "board" | "software" | null;
        /**
         * Checks everything and presses nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    click_element: {
      /**
       * What every input operation takes beside its own parameters.
       */
      params: {
        /**
         * Its number in the outline.
         */
        element: number;
        /**
         * Refuses the element unless it is in this window.
         */
        window?: number | string | null;
        /**
         * Which button.
         */
        button?: "left" | "right" | "middle";
        /**
         * 2 for a double click.
         */
        count?: number;
        /**
         * Keys that are down meanwhile, such as ["ctrl", "shift"].
         */
        modifiers?: string[] | null;
        /**
         * Requires this back end.
         */
        backend?: "board" | "software" | null;
        /**
         * Checks everything and presses nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    click_target: {
      /**
       * What every input operation takes beside its own parameters.
       */
      params: {
        /**
         * Such as "the Send button".
         */
        target?: string | null;
        /**
         * Up to 8, in place of `target`.
         */
        targets?: string[] | null;
        /**
         * Its id, or a part of its title or app. Without this, the window in front.
         */
        window?: number | string | null;
        /**
         * Which button.
         */
        button?: "left" | "right" | "middle";
        /**
         * 2 for a double click.
         */
        count?: number;
        /**
         * Keys that are down meanwhile, such as ["ctrl", "shift"].
         */
        modifiers?: string[] | null;
        /**
         * Requires this back end.
         */
        backend?: "board" | "software" | null;
        /**
         * Checks everything and presses nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    set_value: {
      /**
       * What every input operation takes beside its own parameters.
       */
      params: {
        /**
         * Its number in the outline.
         */
        element?: number | null;
        /**
         * In place of `element`: a description, such as "the Name field".
         */
        target?: string | null;
        /**
         * Where to look for `target`. An element is refused unless it is in this window.
         */
        window?: number | string | null;
        /**
         * A field's text, a number, a combo box's choice, or true or false for a check box.
         */
        value: unknown;
        /**
         * Requires this back end.
         */
        backend?: "board" | "software" | null;
        /**
         * Checks everything and presses nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    perform_secondary_action: {
      /**
       * What every input operation takes beside its own parameters.
       */
      params: {
        /**
         * Its number in the outline.
         */
        element: number;
        /**
         * Refuses the element unless it is in this window.
         */
        window?: number | string | null;
        /**
         * focus, select, expand, collapse, scroll_into_view, scroll_up, _down, _left or _right, or one of the element's own `actions`.
         */
        action: string;
        /**
         * Requires this back end.
         */
        backend?: "board" | "software" | null;
        /**
         * Checks everything and presses nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    select_file_in_dialog: {
      /**
       * What every input operation takes beside its own parameters.
       */
      params: {
        /**
         * The dialog's id, or a part of its title. Without this, waits up to 5 s for one in front.
         */
        window?: number | string | null;
        /**
         * The whole path.
         */
        path: string;
        /**
         * Requires this back end.
         */
        backend?: "board" | "software" | null;
        /**
         * Checks everything and presses nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    select_folder_in_dialog: {
      /**
       * What every input operation takes beside its own parameters.
       */
      params: {
        /**
         * The dialog's id, or a part of its title. Without this, waits up to 5 s for one in front.
         */
        window?: number | string | null;
        /**
         * The whole path.
         */
        path: string;
        /**
         * Requires this back end.
         */
        backend?: "board" | "software" | null;
        /**
         * Checks everything and presses nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    set_save_path_in_dialog: {
      /**
       * What every input operation takes beside its own parameters.
       */
      params: {
        /**
         * The dialog's id, or a part of its title. Without this, waits up to 5 s for one in front.
         */
        window?: number | string | null;
        /**
         * The whole path.
         */
        path: string;
        /**
         * If the file exists: refuse, leave the app's question open, or answer it.
         */
        overwrite?: "refuse" | "ask" | "replace";
        /**
         * Requires this back end.
         */
        backend?: "board" | "software" | null;
        /**
         * Checks everything and presses nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    move_pointer: {
      /**
       * What every input operation takes beside its own parameters.
       */
      params: {
        /**
         * Pixels from the left edge of the desktop, or of `window`.
         */
        x: number;
        /**
         * Pixels from its top edge.
         */
        y: number;
        /**
         * Moves by x and y, as a mouse would: the system may stretch the distance.
         */
        relative?: boolean;
        /**
         * Glides there over this time.
         */
        move_ms?: number;
        /**
         * A window's id, or a part of its title or app. Input then goes to it alone, points count from its corner, and the result says what changed.
         */
        window?: number | string | null;
        /**
         * Brings that window to the front first, if need be.
         */
        raise?: boolean;
        /**
         * Requires this back end.
         */
        backend?: "board" | "software" | null;
        /**
         * Checks everything and presses nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    click: {
      /**
       * What every input operation takes beside its own parameters.
       */
      params: {
        /**
         * Pixels from the left edge of the desktop, or of `window`. Without x and y, it clicks where the pointer is.
         */
        x?: number | null;
        /**
         * Pixels from its top edge.
         */
        y?: number | null;
        /**
         * Which button.
         */
        button?: "left" | "right" | "middle";
        /**
         * 2 for a double click.
         */
        count?: number;
        /**
         * Keys that are down meanwhile, such as ["ctrl", "shift"].
         */
        modifiers?: string[] | null;
        /**
         * Moves by x and y, as a mouse would.
         */
        relative?: boolean;
        /**
         * Glides there over this time.
         */
        move_ms?: number;
        /**
         * A window's id, or a part of its title or app. Input then goes to it alone, points count from its corner, and the result says what changed.
         */
        window?: number | string | null;
        /**
         * Brings that window to the front first, if need be.
         */
        raise?: boolean;
        /**
         * Requires this back end.
         */
        backend?: "board" | "software" | null;
        /**
         * Checks everything and presses nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    hover: {
      /**
       * What every input operation takes beside its own parameters.
       */
      params: {
        /**
         * Pixels from the left edge of the desktop, or of `window`.
         */
        x: number;
        /**
         * Pixels from its top edge.
         */
        y: number;
        /**
         * Moves by x and y, as a mouse would: the system may stretch the distance.
         */
        relative?: boolean;
        /**
         * Glides there over this time.
         */
        move_ms?: number;
        /**
         * How long to rest there.
         */
        duration_ms?: number;
        /**
         * A window's id, or a part of its title or app. Input then goes to it alone, points count from its corner, and the result says what changed.
         */
        window?: number | string | null;
        /**
         * Brings that window to the front first, if need be.
         */
        raise?: boolean;
        /**
         * Requires this back end.
         */
        backend?: "board" | "software" | null;
        /**
         * Checks everything and presses nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    drag: {
      /**
       * What every input operation takes beside its own parameters.
       */
      params: {
        /**
         * Where the button goes down.
         */
        from_x?: number | null;
        /**
         * Where the button goes down.
         */
        from_y?: number | null;
        /**
         * Where it comes up.
         */
        to_x?: number | null;
        /**
         * Where it comes up.
         */
        to_y?: number | null;
        /**
         * Up to 200 points to pass through, each [x, y]. Without `from` or `to`, it begins or ends there.
         */
        path?:
          | (
              | number[]
              | {
                  x: number;
                  y: number;
                }
            )[]
          | null;
        /**
         * Keys that are down meanwhile, such as ["ctrl", "shift"].
         */
        modifiers?: string[] | null;
        /**
         * Which button.
         */
        button?: "left" | "right" | "middle";
        /**
         * `to` counts from `from`, as a mouse would move.
         */
        relative?: boolean;
        /**
         * How long the movement takes.
         */
        move_ms?: number;
        /**
         * A window's id, or a part of its title or app. Input then goes to it alone, points count from its corner, and the result says what changed.
         */
        window?: number | string | null;
        /**
         * Brings that window to the front first, if need be.
         */
        raise?: boolean;
        /**
         * Requires this back end.
         */
        backend?: "board" | "software" | null;
        /**
         * Checks everything and presses nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    scroll: {
      /**
       * What every input operation takes beside its own parameters.
       */
      params: {
        /**
         * Which way. The board has no left and right.
         */
        direction: "up" | "down" | "left" | "right";
        /**
         * Notches of the wheel.
         */
        lines?: number;
        /**
         * Moves the pointer there first.
         */
        x?: number | null;
        /**
         * Moves the pointer there first.
         */
        y?: number | null;
        /**
         * A window's id, or a part of its title or app. Input then goes to it alone, points count from its corner, and the result says what changed.
         */
        window?: number | string | null;
        /**
         * Brings that window to the front first, if need be.
         */
        raise?: boolean;
        /**
         * An element's number, or a description such as "the Name field", to go to first.
         */
        target?: number | string | null;
        /**
         * Requires this back end.
         */
        backend?: "board" | "software" | null;
        /**
         * Checks everything and presses nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    button_down: {
      /**
       * What every input operation takes beside its own parameters.
       */
      params: {
        /**
         * Which button.
         */
        button?: "left" | "right" | "middle";
        /**
         * A window's id, or a part of its title or app. Input then goes to it alone, points count from its corner, and the result says what changed.
         */
        window?: number | string | null;
        /**
         * Brings that window to the front first, if need be.
         */
        raise?: boolean;
        /**
         * Requires this back end.
         */
        backend?: "board" | "software" | null;
        /**
         * Checks everything and presses nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    button_up: {
      /**
       * What every input operation takes beside its own parameters.
       */
      params: {
        /**
         * Which button.
         */
        button?: "left" | "right" | "middle";
        /**
         * Requires this back end.
         */
        backend?: "board" | "software" | null;
        /**
         * Checks everything and presses nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    key_down: {
      /**
       * What every input operation takes beside its own parameters.
       */
      params: {
        /**
         * A key, a modifier or a chord, such as `enter`, `shift` or `ctrl+z`. Letter case is ignored.
         */
        chord: string;
        /**
         * A window's id, or a part of its title or app. Input then goes to it alone, points count from its corner, and the result says what changed.
         */
        window?: number | string | null;
        /**
         * Brings that window to the front first, if need be.
         */
        raise?: boolean;
        /**
         * Requires this back end.
         */
        backend?: "board" | "software" | null;
        /**
         * Checks everything and presses nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    key_up: {
      /**
       * What every input operation takes beside its own parameters.
       */
      params: {
        /**
         * A key, a modifier or a chord, such as `enter`, `shift` or `ctrl+z`. Letter case is ignored.
         */
        chord: string;
        /**
         * Requires this back end.
         */
        backend?: "board" | "software" | null;
        /**
         * Checks everything and presses nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    press_key: {
      /**
       * What every input operation takes beside its own parameters.
       */
      params: {
        /**
         * A key, a modifier or a chord, such as `enter`, `shift` or `ctrl+z`. Letter case is ignored.
         */
        chord: string;
        /**
         * A window's id, or a part of its title or app. Input then goes to it alone, points count from its corner, and the result says what changed.
         */
        window?: number | string | null;
        /**
         * Brings that window to the front first, if need be.
         */
        raise?: boolean;
        /**
         * Requires this back end.
         */
        backend?: "board" | "software" | null;
        /**
         * Checks everything and presses nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    hold_key: {
      /**
       * What every input operation takes beside its own parameters.
       */
      params: {
        /**
         * A key, a modifier or a chord.
         */
        chord: string;
        /**
         * How long it stays down.
         */
        duration_ms?: number;
        /**
         * A window's id, or a part of its title or app. Input then goes to it alone, points count from its corner, and the result says what changed.
         */
        window?: number | string | null;
        /**
         * Brings that window to the front first, if need be.
         */
        raise?: boolean;
        /**
         * Requires this back end.
         */
        backend?: "board" | "software" | null;
        /**
         * Checks everything and presses nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    type_text: {
      /**
       * What every input operation takes beside its own parameters.
       */
      params: {
        /**
         * What to type. Control characters are left out, and the result counts them.
         */
        text: string;
        /**
         * Types each newline as Enter, which can submit a form.
         */
        newlines?: boolean;
        /**
         * Types each tab as Tab, which can move the focus.
         */
        tabs?: boolean;
        /**
         * A window's id, or a part of its title or app. Input then goes to it alone, points count from its corner, and the result says what changed.
         */
        window?: number | string | null;
        /**
         * Brings that window to the front first, if need be.
         */
        raise?: boolean;
        /**
         * An element's number, or a description such as "the Name field", to go to first.
         */
        target?: number | string | null;
        /**
         * Requires this back end.
         */
        backend?: "board" | "software" | null;
        /**
         * Checks everything and presses nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    run_sequence: {
      /**
       * What every input operation takes beside its own parameters.
       */
      params: {
        /**
         * Up to 100 of {operation, its parameters, delay_ms}, where delay_ms is a pause afterwards. The last can be end_turn.
         */
        steps: {
          [k: string]: unknown;
        }[];
        /**
         * Requires this back end.
         */
        backend?: "board" | "software" | null;
        /**
         * Checks everything and presses nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    release_all: {
      params: {
        /**
         * Checks everything and changes nothing.
         */
        dry_run?: boolean;
      };
      result: InputReport;
    };
    end_turn: {
      params: {
        [k: string]: never;
      };
      result: TurnEnded;
    };
    list_ports: {
      params: {
        [k: string]: never;
      };
      result: PortList;
    };
    release_board: {
      params: {
        [k: string]: never;
      };
      result: BoardReleased;
    };
    get_current_layer: {
      params: {
        [k: string]: never;
      };
      result: CurrentLayer;
    };
    set_current_layer: {
      params: {
        /**
         * From 1 to the `layer_count` of get_current_layer.
         */
        layer: number;
        /**
         * Copied into the event.
         */
        source?: string;
      };
      result: LayerChange;
    };
    get_wheel_value: {
      params: {
        [k: string]: never;
      };
      result: WheelCount;
    };
    set_wheel_value: {
      params: {
        /**
         * Fractions are allowed.
         */
        value: number;
        /**
         * Copied into the event.
         */
        source?: string;
      };
      result: WheelCount;
    };
    reset_wheel_value: {
      params: {
        /**
         * Copied into the event.
         */
        source?: string;
      };
      result: WheelCount;
    };
    get_wheel_binding: {
      params: {
        [k: string]: never;
      };
      result: WheelBinding;
    };
    set_wheel_binding: {
      /**
       * A parameter of each operation that may need approval. `Approvals::poll` handles calls with it.
       */
      params: {
        /**
         * {cw?, ccw?, label?}; null or absent clears it. Each side is a chord such as "primary+z" or
         * "volume_up", or one of {text}, {scroll: "up" | "down" | "left" | "right", lines?},
         * {run: [program, ...args], timeout_ms?}, {do: verb}, {command, args?}, {applescript},
         * {mac_code, modifiers?}.
         */
        binding?: {
          [k: string]: unknown;
        } | null;
        /**
         * Checks it, and changes nothing.
         */
        dry_run?: boolean;
        /**
         * From a CONFIRMATION_REQUIRED answer, to learn how the request ended. Nothing is changed then.
         */
        confirmation_token?: string | null;
        /**
         * Copied into the event.
         */
        source?: string;
      };
      result: BindingChange;
    };
    post_annotation: {
      params: {
        /**
         * Any JSON, by convention {text, fields?, style?: "info" | "warn" | "error"}. It replaces
         * the last annotation whole; null or absent clears it.
         */
        payload?: unknown;
        /**
         * Copied into the event.
         */
        source?: string;
      };
      result: PostedAnnotation;
    };
    get_pad_view: {
      params: {
        /**
         * Its name. Without this, the first pad.
         */
        pad?: string | null;
      };
      result: PadView;
    };
    list_devices: {
      params: {
        /**
         * Its name. Without this, the first pad.
         */
        pad?: string | null;
      };
      result: DeviceList;
    };
    get_device_info: {
      params: {
        /**
         * Its name. Without this, the first pad.
         */
        pad?: string | null;
      };
      result: DeviceInfo;
    };
    is_device_open: {
      params: {
        /**
         * Its name. Without this, the first pad.
         */
        pad?: string | null;
      };
      result: DeviceOpen;
    };
    get_battery_status: {
      params: {
        /**
         * Its name. Without this, the first pad.
         */
        pad?: string | null;
      };
      result: BatteryStatus;
    };
    get_button_state: {
      params: {
        /**
         * Its name. Without this, the first pad.
         */
        pad?: string | null;
      };
      result: ButtonState;
    };
    wait_for_button_press: {
      params: {
        /**
         * Kept within 100 to 600000. Many clients give up on a call after 60 s.
         */
        timeout_ms?: number;
        /**
         * Only a press on this pad. Without it, on any.
         */
        pad?: string | null;
      };
      result: PressWait;
    };
    release_device: {
      params: {
        /**
         * Its name. Without this, the first pad.
         */
        pad?: string | null;
      };
      result: DeviceRelease;
    };
    pick_pad_control: {
      params: {
        /**
         * How long to wait; 30 s without it.
         */
        timeout_ms?: number | null;
      };
      result: PickedControl;
    };
    press_pad_key: {
      params: {
        /**
         * Such as K3.
         */
        key: string;
        /**
         * Its name. Without this, the first pad.
         */
        pad?: string | null;
      };
      result: HeldKeys;
    };
    release_pad_key: {
      params: {
        /**
         * Such as K3.
         */
        key: string;
        /**
         * Its name. Without this, the first pad.
         */
        pad?: string | null;
      };
      result: HeldKeys;
    };
    turn_pad_wheel: {
      params: {
        /**
         * Positive is clockwise.
         */
        ticks: number;
        /**
         * Such as wheel2. Without it, the first.
         */
        wheel?: string | null;
        /**
         * Its name. Without this, the first pad.
         */
        pad?: string | null;
      };
      result: WheelCount;
    };
    ask_user: {
      params: {
        /**
         * Shown in the HUD and as a notification.
         */
        question: string;
        /**
         * 1 to 4, of up to 80 characters each. Without them, Yes and No.
         */
        choices?: string[] | null;
        /**
         * How long to wait, for a question from when it is shown. Many clients give up on a call after 60 s.
         */
        timeout_ms?: number;
      };
      result: QuestionAnswer;
    };
    wait_for_agent_key: {
      params: {
        /**
         * Only the key with this label.
         */
        label?: string | null;
        /**
         * How long to wait, for a question from when it is shown. Many clients give up on a call after 60 s.
         */
        timeout_ms?: number;
      };
      result: AgentKeyPress;
    };
    approve_request: {
      params: {
        /**
         * Answers only if this request is the one shown.
         */
        id?: string | null;
      };
      result: ApprovalDecision;
    };
    deny_request: {
      params: {
        /**
         * Answers only if this request is the one shown.
         */
        id?: string | null;
        /**
         * Told to the agent.
         */
        reason?: string | null;
      };
      result: ApprovalDecision;
    };
    answer_question: {
      params: {
        /**
         * Answers only if this question is the one shown.
         */
        id?: string | null;
        /**
         * Of the choice, from 0. Without it, the question is dismissed.
         */
        index?: number | null;
      };
      result: QuestionAnswer;
    };
    get_screens: {
      params: {
        [k: string]: never;
      };
      result: ScreenList;
    };
    take_screenshot: {
      params: {
        /**
         * A monitor's name from `get_screens`, or `primary`. Without this or `region`, the whole screen.
         */
        monitor?: string | null;
        /**
         * [x1, y1, x2, y2] on the desktop, cut to what is on screen.
         */
        region?: number[] | null;
        /**
         * JPEG is smaller; PNG is exact.
         */
        format?: "jpeg" | "png";
        /**
         * Shrinks the picture to this width. Without this or `max_height`, the long edge is 1568 at most.
         */
        max_width?: number | null;
        /**
         * Shrinks the picture to this height.
         */
        max_height?: number | null;
        /**
         * Shrinks the picture until its file is no larger. 700,000 unless a width or height is given.
         */
        max_bytes?: number | null;
        /**
         * Of a JPEG; 80 unless given.
         */
        quality?: number | null;
        /**
         * Draws two calibration squares.
         */
        markers?: boolean;
      };
      result: Screenshot;
    };
    check_parts: {
      params: {
        /**
         * Also the config, the service, the MCP clients and rival drivers.
         */
        all?: boolean;
      };
      result: Checkup;
    };
    ask_for_permissions: {
      params: {
        [k: string]: never;
      };
      result: MissingPermissions;
    };
    connect_client: {
      params: {
        /**
         * The MCP client
         */
        client: "claude" | "codex" | "claude-desktop" | "cursor" | "vscode";
        /**
         * Also install the hooks that put its sessions on the pad (claude and codex)
         */
        hooks?: boolean;
        /**
         * Take padhelm out again, hooks included
         */
        undo?: boolean;
        /**
         * Show the change and make none
         */
        dry_run?: boolean;
        /**
         * Have the client always use the PADHELM_HOME that is set now
         */
        keep_home?: boolean;
      };
      result: ConnectResult;
    };
    set_up_desktop: {
      params: {
        [k: string]: never;
      };
      result: ServiceInstalled;
    };
    install_service: {
      params: {
        [k: string]: never;
      };
      result: ServiceInstalled;
    };
    introspect: {
      params: {
        /**
         * Which list to look in.
         */
        query: "operations" | "types";
        /**
         * One entry to describe in full.
         */
        name?: string | null;
        /**
         * Several operations to describe in full.
         */
        names?: string[] | null;
      };
      result: Introspection;
    };
    get_status: {
      params: {
        [k: string]: never;
      };
      result: Status;
    };
    get_hud_url: {
      params: {
        [k: string]: never;
      };
      result: HudUrl;
    };
    get_recent_events: {
      params: {
        /**
         * How many; kept within 1 to 1000.
         */
        limit?: number;
        /**
         * Only events from this Unix millisecond on.
         */
        since_ts?: number | null;
      };
      result: RecentEvents;
    };
    create_hud_link: {
      params: {
        [k: string]: never;
      };
      result: HudLink;
    };
    open_hud: {
      params: {
        /**
         * Copied into the event.
         */
        source?: string;
      };
      result: HudOpened;
    };
    list_traces: {
      params: {
        [k: string]: never;
      };
      result: TraceList;
    };
    get_trace: {
      params: {
        /**
         * From `list_traces`.
         */
        session: string;
        /**
         * From `list_traces`.
         */
        turn: string;
      };
      result: TracedTurn;
    };
    get_trace_picture: {
      params: {
        /**
         * From `list_traces`.
         */
        session: string;
        /**
         * From `list_traces`.
         */
        turn: string;
        /**
         * An `id` from `get_trace`.
         */
        action: string;
        /**
         * One of that action's `pictures`.
         */
        picture: string;
      };
      result: TracedPicture;
    };
    delete_trace: {
      params: {
        /**
         * From `list_traces`.
         */
        session: string;
        /**
         * From `list_traces`. Without it, all of the session's.
         */
        turn?: string | null;
      };
      result: DeletedTraces;
    };
    set_tracing: {
      /**
       * A parameter of each operation that may need approval. `Approvals::poll` handles calls with it.
       */
      params: {
        /**
         * Becomes `enabled` under [trace].
         */
        enabled: boolean;
        /**
         * From `get_keymap`. The edit is refused if the config has changed since.
         */
        revision?: string | null;
        /**
         * The person only: joins this edit to the newest change, which has this id, so that one undo takes back both.
         */
        amend?: number | null;
        /**
         * Checks it and gives the diff, and changes nothing.
         */
        dry_run?: boolean;
        /**
         * From a CONFIRMATION_REQUIRED answer, to learn how the request ended. Nothing is changed then.
         */
        confirmation_token?: string | null;
      };
      result: EditResult;
    };
    submit_voice_command: {
      params: {
        /**
         * What the person said.
         */
        text: string;
        /**
         * Answers only once the command has ended, with its `result`.
         */
        wait?: boolean;
        /**
         * Copied into the event.
         */
        source?: string;
      };
      result: AcceptedCommand;
    };
    press_voice_key: {
      params: {
        /**
         * Types what is said, instead of carrying it out.
         */
        dictate?: boolean;
        /**
         * Only ends a recording, as the release of a held key does.
         */
        release?: boolean;
        /**
         * Copied into the event.
         */
        source?: string;
      };
      result: VoiceKeyPress;
    };
    set_up_voice: {
      params: {
        [k: string]: never;
      };
      result: VoiceSetupStart;
    };
    list_apps: {
      params: {
        /**
         * Only those with this in their name, id, program or a window's title.
         */
        matching?: string | null;
        /**
         * Only those with this in their id or program.
         */
        id_matching?: string | null;
        /**
         * Only those with a window.
         */
        running?: boolean;
        /**
         * How many at most.
         */
        limit?: number;
      };
      result: AppList;
    };
    list_windows: {
      params: {
        /**
         * Only those with this in their title or app, the likeliest first.
         */
        matching?: string | null;
      };
      result: WindowList;
    };
    get_window: {
      params: {
        /**
         * Its id, or a part of its title or app. Without this, the window in front.
         */
        window?: number | string | null;
      };
      result: WindowInfo;
    };
    get_window_state: {
      params: {
        /**
         * Its id, or a part of its title or app. Without this, the window in front.
         */
        window?: number | string | null;
        /**
         * Reads its controls.
         */
        tree?: boolean;
        /**
         * Only this element and those inside it, with their texts whole.
         */
        root?: number | null;
        /**
         * Only these roles, such as ["button", "field"].
         */
        roles?: string[] | null;
        /**
         * Only elements with this in their name or value.
         */
        containing?: string | null;
        /**
         * Also those in closed menus and on other pages.
         */
        hidden?: boolean;
        /**
         * Leaves out what is scrolled out of view.
         */
        on_screen?: boolean;
        /**
         * Only what has changed since you last looked with these filters.
         */
        changes_only?: boolean;
        /**
         * Each element as an object, with its place and its own actions.
         */
        detail?: boolean;
        /**
         * Also reads closed menus again, which only affects the count of `hidden` ones.
         */
        fresh?: boolean;
        /**
         * How many elements at most.
         */
        max_elements?: number;
        /**
         * Adds a picture of the window, covered or not.
         */
        screenshot?: boolean;
        /**
         * JPEG is smaller; PNG is exact.
         */
        format?: "jpeg" | "png";
        /**
         * Shrinks the picture to this width. Without this or `max_height`, the long edge is 1568 at most.
         */
        max_width?: number | null;
        /**
         * Shrinks the picture to this height.
         */
        max_height?: number | null;
        /**
         * Shrinks the picture until its file is no larger. 700,000 unless a width or height is given.
         */
        max_bytes?: number | null;
        /**
         * Of a JPEG; 80 unless given.
         */
        quality?: number | null;
        /**
         * Draws two calibration squares.
         */
        markers?: boolean;
      };
      result: WindowState;
    };
    get_text: {
      params: {
        /**
         * Its id, or a part of its title or app. Without this, the window in front.
         */
        window?: number | string | null;
        /**
         * Its number in the outline. Without this, the window's main document, table or text field.
         */
        element?: number | null;
        /**
         * Gives only the lines that contain this, in any letter case.
         */
        containing?: string | null;
        /**
         * How many characters to skip: an earlier page's `next_offset`.
         */
        offset?: number;
        /**
         * How many characters at most.
         */
        max_chars?: number;
      };
      result: TextPage;
    };
    find_target: {
      params: {
        /**
         * Such as "the Send button".
         */
        target?: string | null;
        /**
         * Up to 8, in place of `target`.
         */
        targets?: string[] | null;
        /**
         * Its id, or a part of its title or app. Without this, the window in front.
         */
        window?: number | string | null;
      };
      result: TargetMatches;
    };
    get_binding_choices: {
      params: {
        /**
         * Also reads the menus, which takes a moment.
         */
        menus?: boolean;
        /**
         * One of `windows`, whose menus are read instead.
         */
        window?: number | null;
      };
      result: BindingChoices;
    };
    wait_for: {
      params: {
        /**
         * Its id, or a part of its title or app. Without this, the window in front.
         */
        window?: number | string | null;
        /**
         * Only this element and those inside it, with their texts whole.
         */
        root?: number | null;
        /**
         * Only these roles, such as ["button", "field"].
         */
        roles?: string[] | null;
        /**
         * Only elements with this in their name or value.
         */
        containing?: string | null;
        /**
         * In place of the filters: a control by its whole name, such as "the Save button".
         */
        target?: string | null;
        /**
         * A state that the element must have, such as `checked`, or lack, such as `not disabled`.
         */
        state?: string | null;
        /**
         * Waits until there is no such window or element.
         */
        gone?: boolean;
        /**
         * How long to wait.
         */
        timeout_ms?: number;
      };
      result: Observation;
    };
  };
  event: ShortcutRemoteEvent;
  control_status: ControlStatus;
}
/**
 * Whether agents may send input.
 */
export interface HaltResult {
  halted: boolean;
  /**
   * Present if it could not be saved, or a key or button may still be down.
   */
  warning?: string | null;
}
/**
 * What agents did last.
 */
export interface AgentActions {
  /**
   * Each an `agent_action` event, the oldest first.
   */
  actions: ShortcutRemoteEvent[];
}
/**
 * Primary bits are K1 to K8, secondary bits K9 and up.
 */
export interface KeyPress {
  pad: string;
  keys: string[];
  held: string[];
  new_primary_bits: number[];
  new_secondary_bits: number[];
  held_primary_bits: number[];
  held_secondary_bits: number[];
  wheel_direction: string;
  /**
   * Which of the pad's wheels turned.
   */
  wheel?: string | null;
  /**
   * Absent if no report caused it, as with the HUD's keys or an unplug.
   */
  raw_hex?: string | null;
  source: string;
}
export interface KeyRelease {
  pad: string;
  keys: string[];
  held: string[];
  released_primary_bits: number[];
  released_secondary_bits: number[];
  /**
   * Absent if no report caused it, as with the HUD's keys or an unplug.
   */
  raw_hex?: string | null;
  source: string;
}
export interface Battery {
  pad: string;
  battery_percent: number;
  charging: boolean;
  raw_hex: string;
}
/**
 * The keypad's link, with the remedy if it is down.
 */
export interface DeviceState {
  pad: string;
  /**
   * The pad that a bare key name means.
   */
  first: boolean;
  state: ConnectionState;
  message: string;
  /**
   * Reports come from a file, not from a device.
   */
  replay: boolean;
}
/**
 * How keystrokes are sent, with the remedy if they cannot be.
 */
export interface InputState {
  backend?: string | null;
  ready: boolean;
  message: string;
}
/**
 * The config file. While it has problems, the last good config stays in use.
 */
export interface ConfigState {
  path: string;
  /**
   * Of the active config.
   */
  revision: string;
  problems: ConfigProblem[];
}
/**
 * A mistake in the config file.
 */
export interface ConfigProblem {
  line?: number | null;
  column?: number | null;
  message: string;
  hint: string;
}
/**
 * The approval that is shown, and how many more wait behind it.
 */
export interface ApprovalState {
  pending: Approval | null;
  waiting: number;
}
/**
 * An agent's change, or a coding session's tool call, that waits for the person.
 */
export interface Approval {
  id: string;
  caller: string;
  /**
   * The id of the coding session that asks, if one does.
   */
  session?: string | null;
  summary: string;
  content: string[];
  /**
   * If so, `content` is empty except in the person's `get_status`.
   */
  private: boolean;
  shown_at: number;
  expires_at: number;
  approve_key: string;
  deny_key: string;
}
/**
 * An agent's question that waits for the person.
 */
export interface Question {
  id: string;
  caller: string;
  question: string;
  choices: string[];
  /**
   * The key for each choice, as far as there are keys.
   */
  keys: string[];
  dismiss_key: string;
  shown_at: number;
  expires_at: number;
}
/**
 * A connected agent.
 */
export interface AgentInfo {
  /**
   * Self-reported.
   */
  name: string;
  id: string;
  scopes: string[];
  /**
   * The name of the minted token that it uses.
   */
  token?: string | null;
  /**
   * Unix milliseconds.
   */
  connected_at: number;
  revoked: boolean;
}
/**
 * One conversation with Claude Code or Codex, with its subagents.
 */
export interface CodingSession {
  id: string;
  /**
   * Its project folder's name, numbered if another session has the same.
   */
  name: string;
  tool: CodingTool;
  folder: string;
  state: CodingState;
  /**
   * When it entered that state, in Unix milliseconds.
   */
  since: number;
  /**
   * What it last said, asked or ran.
   */
  last_line: string;
}
/**
 * Any client may read this, so it holds nothing that was typed or seen.
 */
export interface AgentAction {
  agent: string;
  agent_id: string;
  operation: string;
  summary: string;
  ok: boolean;
  error?: string | null;
}
/**
 * Who may send input.
 */
export interface HelmState {
  /**
   * The person has ended all agent input, until they resume.
   */
  halted: boolean;
  /**
   * The halt also refuses the tool calls of coding sessions.
   */
  coding_halted: boolean;
  /**
   * The name that the agent at the helm gave itself.
   */
  holder: string | null;
  /**
   * Its id in `agents_state`.
   */
  holder_id?: string | null;
  /**
   * The halt key halts now, whatever it is bound to.
   */
  armed: boolean;
  halt_key: string;
}
/**
 * The input board's link, with the remedy if it is down.
 */
export interface BoardState {
  state: ConnectionState;
  message: string;
  port?: string | null;
  firmware?: string | null;
}
/**
 * The voice key, and the commands under way.
 */
export interface VoiceState {
  listening: VoicePhase;
  /**
   * While it records: from 0 for silence to 100.
   */
  level: number | null;
  /**
   * While voice is being set up. When all is there, the microphone is being tested.
   */
  download: Progress | null;
  /**
   * A few phrases that this config knows.
   */
  examples: string[];
  /**
   * What the key listens with: `moonshine`, `superwhisper`, `whisper.cpp` or `endpoint`.
   */
  dictation: string | null;
  /**
   * How to set the key up, if it has no dictation back end.
   */
  setup: string | null;
  /**
   * Why the last press or file ran nothing.
   */
  notice: string | null;
  /**
   * The running command.
   */
  working: VoiceCommand | null;
  waiting: number;
  last: VoiceDone | null;
}
/**
 * How much of a download is there.
 */
export interface Progress {
  bytes: number;
  /**
   * 0 until it is known.
   */
  total_bytes: number;
}
/**
 * A command as it was heard.
 */
export interface VoiceCommand {
  id: number;
  text: string;
  source: string;
}
/**
 * The end of a command.
 */
export interface VoiceDone {
  id: number;
  outcome: VoiceOutcome;
  /**
   * The agent's own words, or what went wrong.
   */
  response: string;
  text: string;
  /**
   * `phrase`, `agent` or `dictation`.
   */
  handled_by: string;
  /**
   * Whether it changed or sent anything, where that is known.
   */
  acted: boolean | null;
  /**
   * Since the recording ended, or the text arrived.
   */
  took_ms: number;
  exit_code: number | null;
  source: string;
}
export interface BindingProblem {
  control: string;
  label: string;
  message: string;
}
/**
 * The agents.
 */
export interface AgentList {
  /**
   * The connected ones, then the revoked ones.
   */
  agents: AgentInfo[];
}
/**
 * An agent or token whose access has changed.
 */
export interface AccessChange {
  /**
   * Self-reported.
   */
  name: string;
  id: string;
  scopes: string[];
  /**
   * The name of the minted token that it uses.
   */
  token?: string | null;
  /**
   * Unix milliseconds.
   */
  connected_at: number;
  revoked: boolean;
  /**
   * Present if it could not be saved.
   */
  warning?: string | null;
}
/**
 * The minted tokens, without their secrets.
 */
export interface TokenList {
  tokens: ClientToken[];
}
/**
 * A token that the person has created.
 */
export interface ClientToken {
  name: string;
  scopes: Scope[];
  /**
   * Unix milliseconds.
   */
  created_at: number;
}
/**
 * An agent or token whose access has changed.
 */
export interface AccessChange2 {
  token: string;
  name: string;
  scopes: Scope[];
  /**
   * Unix milliseconds.
   */
  created_at: number;
  /**
   * Present if it could not be saved.
   */
  warning?: string | null;
}
/**
 * An agent or token whose access has changed.
 */
export interface AccessChange3 {
  name: string;
  scopes: Scope[];
  /**
   * Unix milliseconds.
   */
  created_at: number;
  /**
   * Present if it could not be saved.
   */
  warning?: string | null;
}
/**
 * What was brought up.
 */
export interface CodingSessionShown {
  session: CodingSession;
  /**
   * The title of the window that is now in front.
   */
  window?: string | null;
  /**
   * The tmux pane that was selected.
   */
  pane?: string | null;
  /**
   * Present if the window was not found, or may be another of that terminal's.
   */
  warning?: string | null;
}
/**
 * The request that was answered.
 */
export interface ApprovalDecision {
  verdict: ApprovalVerdict;
  id: string;
  caller: string;
  summary: string;
  content: string[];
  /**
   * Present if it was approved, and then failed.
   */
  warning?: string | null;
}
/**
 * The keymap as config.toml has it.
 */
export interface KeymapInfo {
  revision: string;
  /**
   * Those in use, the first pad first.
   */
  pads: PadControls[];
  /**
   * For every layer.
   */
  keys: unknown;
  layers: unknown;
  /**
   * One for each layer. Stable across moves and renames, until a restart.
   */
  layer_ids: number[];
  wheels: unknown;
  apps: unknown;
  /**
   * The wheel's modes, for a layer that names none.
   */
  wheel?: unknown;
  timing?: unknown;
}
/**
 * A pad's controls, under the names that bindings use.
 */
export interface PadControls {
  pad: string;
  title: string;
  keys: string[];
  wheels: string[];
}
/**
 * The result of an edit.
 */
export interface EditResult {
  /**
   * False if the config already matched, or for a dry run.
   */
  changed: boolean;
  revision: string;
  /**
   * Its id in the history.
   */
  change?: number | null;
  /**
   * The config.toml lines removed (-) and added (+).
   */
  diff: string;
  note?: string | null;
}
/**
 * The config's changes.
 */
export interface ConfigHistory {
  /**
   * The newest first.
   */
  changes: ConfigChangeRecord[];
  revision: string;
  /**
   * How many older ones there are beyond these.
   */
  older: number;
  /**
   * The change that `undo_config_change` would take back.
   */
  next_undo: ConfigChangeName | null;
  /**
   * The change that it would bring back with `redo`.
   */
  next_redo: ConfigChangeName | null;
}
/**
 * One change of the config.
 */
export interface ConfigChangeRecord {
  id: number;
  /**
   * Unix milliseconds.
   */
  at: number;
  origin: ChangeOrigin;
  /**
   * The name that the agent gave itself.
   */
  agent?: string | null;
  summary: string;
  /**
   * The lines removed (-) and added (+).
   */
  diff: string;
  /**
   * The change that this one undid. For a redo, that is the undo.
   */
  undoes?: number | null;
  /**
   * It is not in effect now.
   */
  undone: boolean;
  /**
   * The earlier changes that this one took back, or brought back.
   */
  toggles?: number[];
  /**
   * It touched more than the keymap.
   */
  has_settings: boolean;
}
/**
 * A change of the config, in short.
 */
export interface ConfigChangeName {
  id: number;
  summary: string;
}
/**
 * What an import changed, and what it could not carry over.
 */
export interface ImportReport {
  /**
   * False if the config already matched, or for a dry run.
   */
  changed: boolean;
  revision: string;
  /**
   * Its id in the history.
   */
  change?: number | null;
  /**
   * The config.toml lines removed (-) and added (+).
   */
  diff: string;
  note?: string | null;
  system: TargetOs;
  left_out: string[];
  notes: string[];
  /**
   * For a dry run: the first pad as it would be.
   */
  preview?: PadView | null;
  /**
   * A copy of the config as it was.
   */
  backup?: string | null;
}
/**
 * The pad's layout and bindings.
 */
export interface PadView {
  layers: LayerView[];
  pad: string;
  title: string;
  /**
   * The first of `wheels`.
   */
  wheel?: KeyPosition | null;
  /**
   * In the order of `wheels`.
   */
  wheel_names: string[];
  width: number;
  height: number;
  wheels: KeyPosition[];
  keys: KeyPlace[];
}
/**
 * What the pad does on one layer.
 */
export interface LayerView {
  layer: number;
  layer_label: string;
  name: string;
  /**
   * A BindingView for each key that is bound.
   */
  keys: {
    [k: string]: BindingView;
  };
  wheel: WheelView | null;
  /**
   * A BindingView for each two keys that are bound together, under the name that bindings use.
   */
  pairs: {
    [k: string]: BindingView;
  };
  /**
   * A WheelView for each wheel that is bound.
   */
  wheels: {
    [k: string]: WheelView;
  };
}
/**
 * One binding, in words.
 */
export interface BindingView {
  label: string;
  detail: string;
  /**
   * Why it no longer runs.
   */
  suspended?: string | null;
}
/**
 * What the wheel does.
 */
export interface WheelView {
  label: string;
  /**
   * `layer`, or `set` for a binding from set_wheel_binding.
   */
  origin: string;
  cw?: BindingView | null;
  ccw?: BindingView | null;
}
/**
 * A rectangle on the pad.
 */
export interface KeyPosition {
  x: number;
  y: number;
  w: number;
  h: number;
}
/**
 * A key's name and place.
 */
export interface KeyPlace {
  name: string;
  x: number;
  y: number;
  w: number;
  h: number;
  round: boolean;
}
/**
 * The keymap in the shape of the adapter's xppen-mappings.json.
 */
export interface Mappings {
  mappings: unknown;
}
/**
 * A range of a table.
 */
export interface TableRows {
  rows: string[][];
  /**
   * The range that `rows` holds. Absent if it holds nothing.
   */
  range?: string | null;
  /**
   * The columns' titles, where they are not a row of the table.
   */
  headers?: string[] | null;
  /**
   * How many rows the table has. Absent for a spreadsheet.
   */
  total_rows?: number | null;
  /**
   * What was not read, if anything.
   */
  note?: string | null;
  window: number;
  /**
   * The element read.
   */
  element: number;
}
/**
 * The clipboard.
 */
export interface ClipboardText {
  /**
   * Empty if the clipboard is. Absent if it holds something other than text.
   */
  text?: string | null;
  total_chars?: number | null;
  /**
   * Where the next page begins, while more remains.
   */
  next_offset?: number | null;
  note?: string | null;
}
/**
 * The result of an action.
 */
export interface InputReport {
  outcome: InputOutcome;
  /**
   * The back end that acted, or would have.
   */
  backend?: InputRoute | null;
  note?: string | null;
  /**
   * Where the last move to a point ended.
   */
  pointer?: PointerResult | null;
  /**
   * Where a drag began.
   */
  start?: PointerResult | null;
  /**
   * How many characters were typed.
   */
  chars?: number | null;
  /**
   * After a failure: how many more may or may not have been.
   */
  unconfirmed_chars?: number | null;
  left_out?: LeftOut | null;
  /**
   * After a failure: whether the step's key or button had gone down. Absent if unknown.
   */
  pressed?: boolean | null;
  window?: number | null;
  element?: number | null;
  /**
   * The element's line of the outline.
   */
  line?: string | null;
  /**
   * The name of the element that was given by its number.
   */
  control?: string | null;
  /**
   * `input` for keys and clicks, `accessibility` for a request to the app.
   */
  via?: ActionMethod | null;
  /**
   * It had to be brought to the front.
   */
  raised?: boolean | null;
  /**
   * False if nothing was seen to change. Absent if there was no way to see.
   */
  changed?: boolean | null;
  /**
   * Lines of the outline that are new (+), different (~) or gone (-).
   */
  changes?: string | null;
  /**
   * The window's new title.
   */
  title?: string | null;
  /**
   * Its new place on the desktop.
   */
  area?: Rect | null;
  /**
   * The window that is in front now, if that changed.
   */
  foreground?: number | null;
  /**
   * Whether a menu is open now, if that changed. Its items may show only in a picture.
   */
  menu_open?: boolean | null;
  opened?: OpenedWindow[];
  closed?: number[];
  /**
   * The part of the window whose pixels changed, if its controls did not.
   */
  repainted?: Rect | null;
  /**
   * Why the controls could not be watched.
   */
  unobserved?: string | null;
  /**
   * The value was read back.
   */
  verified?: boolean | null;
  found?: FindResult[];
  /**
   * How many of several targets were clicked.
   */
  clicked?: number | null;
  dialog_closed?: boolean | null;
  /**
   * The outline of a dialog that opened, unless it is a file dialog or a long one.
   */
  dialog?: string | null;
  /**
   * What the cells that were set now show.
   */
  rows?: string[][] | null;
  /**
   * `started`, `reused`, or `no_window` if no window appeared in time.
   */
  launch?: LaunchOutcome | null;
  pid?: number | null;
  /**
   * Of a sequence.
   */
  steps?: StepReport[] | null;
}
/**
 * Where a move to a point ended.
 */
export interface PointerResult {
  x: number;
  y: number;
  target: Point;
  /**
   * The distance left to the target.
   */
  residual: Point;
  /**
   * How many corrections it took.
   */
  passes: number;
  converged: boolean;
}
/**
 * A position or an offset.
 */
export interface Point {
  x: number;
  y: number;
}
/**
 * Control characters of a text that were not typed.
 */
export interface LeftOut {
  newlines: number;
  tabs: number;
  other_controls: number;
}
/**
 * An area of the desktop.
 */
export interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}
/**
 * A new window.
 */
export interface OpenedWindow {
  id: number;
  title: string;
  modal: boolean;
}
/**
 * Where a described thing is. Without a point or an element if it was not found.
 */
export interface FindResult {
  found: boolean;
  target: string;
  /**
   * `tree` or `vision`.
   */
  by?: string | null;
  element?: number | null;
  /**
   * In the window. Absent for an element that is scrolled out of view.
   */
  point?: Point | null;
  /**
   * What was found, in the tree's words or the model's.
   */
  label?: string | null;
  /**
   * The model's own guess.
   */
  confidence?: number | null;
  why_not?: string | null;
  /**
   * The outline's lines of the first few, if several fit.
   */
  candidates?: string[];
}
/**
 * What one step did.
 */
export interface StepReport {
  /**
   * Where the last move to a point ended.
   */
  pointer?: PointerResult | null;
  /**
   * Where a drag began.
   */
  start?: PointerResult | null;
  /**
   * How many characters were typed.
   */
  chars?: number | null;
  /**
   * After a failure: how many more may or may not have been.
   */
  unconfirmed_chars?: number | null;
  left_out?: LeftOut | null;
  /**
   * After a failure: whether the step's key or button had gone down. Absent if unknown.
   */
  pressed?: boolean | null;
  window?: number | null;
  element?: number | null;
  /**
   * The element's line of the outline.
   */
  line?: string | null;
  /**
   * The name of the element that was given by its number.
   */
  control?: string | null;
  /**
   * `input` for keys and clicks, `accessibility` for a request to the app.
   */
  via?: ActionMethod | null;
  /**
   * It had to be brought to the front.
   */
  raised?: boolean | null;
  /**
   * False if nothing was seen to change. Absent if there was no way to see.
   */
  changed?: boolean | null;
  /**
   * Lines of the outline that are new (+), different (~) or gone (-).
   */
  changes?: string | null;
  /**
   * The window's new title.
   */
  title?: string | null;
  /**
   * Its new place on the desktop.
   */
  area?: Rect | null;
  /**
   * The window that is in front now, if that changed.
   */
  foreground?: number | null;
  /**
   * Whether a menu is open now, if that changed. Its items may show only in a picture.
   */
  menu_open?: boolean | null;
  opened?: OpenedWindow[];
  closed?: number[];
  /**
   * The part of the window whose pixels changed, if its controls did not.
   */
  repainted?: Rect | null;
  /**
   * Why the controls could not be watched.
   */
  unobserved?: string | null;
  /**
   * The value was read back.
   */
  verified?: boolean | null;
  found?: FindResult[];
  /**
   * How many of several targets were clicked.
   */
  clicked?: number | null;
  dialog_closed?: boolean | null;
  /**
   * The outline of a dialog that opened, unless it is a file dialog or a long one.
   */
  dialog?: string | null;
  /**
   * What the cells that were set now show.
   */
  rows?: string[][] | null;
  /**
   * `started`, `reused`, or `no_window` if no window appeared in time.
   */
  launch?: LaunchOutcome | null;
  pid?: number | null;
}
/**
 * The end of a turn.
 */
export interface TurnEnded {
  /**
   * False if the turn had ended already, or never begun.
   */
  had_helm: boolean;
}
/**
 * The serial ports.
 */
export interface PortList {
  ports: SerialPortEntry[];
}
/**
 * A serial port.
 */
export interface SerialPortEntry {
  device: string;
  product: string | null;
  manufacturer: string | null;
  vid: number | null;
  pid: number | null;
  serial_number: string | null;
  /**
   * The device's place in the USB tree.
   */
  location: string | null;
  interface: number | null;
  /**
   * Made by Raspberry Pi.
   */
  likely_pico: boolean;
  /**
   * The one port of its board that padhelm would open.
   */
  is_data_port: boolean;
}
/**
 * The board after it was handed back.
 */
export interface BoardReleased {
  /**
   * Null if the daemon leaves boards alone.
   */
  board: BoardState | null;
}
/**
 * The active layer.
 */
export interface CurrentLayer {
  /**
   * Counted from 1.
   */
  layer: number;
  layer_count: number;
  /**
   * A Roman numeral.
   */
  layer_label: string;
  layer_name: string;
}
/**
 * The layer now, and the one before if it changed.
 */
export interface LayerChange {
  layer: number;
  previous?: number | null;
  changed: boolean;
}
/**
 * The wheel's count, and the one before after a change.
 */
export interface WheelCount {
  value: WheelValue;
  previous?: WheelValue | null;
}
/**
 * The binding that was set, and what the wheel does now.
 */
export interface WheelBinding {
  /**
   * As it was given; null if none is set.
   */
  binding: unknown;
  /**
   * The set binding, or else the layer's; null if the wheel only counts.
   */
  active: WheelView | null;
}
/**
 * The binding now, and the one before.
 */
export interface BindingChange {
  binding: unknown;
  previous: unknown;
  note?: string | null;
}
/**
 * The annotation now shown.
 */
export interface PostedAnnotation {
  /**
   * False after clearing.
   */
  posted: boolean;
  payload: unknown;
}
/**
 * One record for each of the pad's interfaces.
 */
export interface DeviceList {
  devices: DeviceRecord[];
  count: number;
}
/**
 * One HID interface, under node-hid's field names.
 */
export interface DeviceRecord {
  path: string;
  vendorId: number;
  productId: number;
  serialNumber?: string | null;
  manufacturer?: string | null;
  product?: string | null;
  release?: number | null;
  interface?: number | null;
  usagePage?: number | null;
  usage?: number | null;
}
/**
 * The open interface.
 */
export interface DeviceInfo {
  pad: string;
  path: string;
  vendorId: number;
  productId: number;
  serialNumber?: string | null;
  manufacturer?: string | null;
  product?: string | null;
  release?: number | null;
  interface?: number | null;
  usagePage?: number | null;
  usage?: number | null;
  vendor_id_hex: string;
  product_id_hex: string;
  capabilities_inferred: unknown;
  /**
   * Reports come from a file, not from a device.
   */
  replay: boolean;
}
/**
 * Whether the pad is open, and why not.
 */
export interface DeviceOpen {
  open: boolean;
  path: string | null;
  pending_press_waiters: number;
  pad: string;
  /**
   * The pad that a bare key name means.
   */
  first: boolean;
  state: ConnectionState;
  message: string;
  /**
   * Reports come from a file, not from a device.
   */
  replay: boolean;
}
/**
 * The last battery report, or why there is none.
 */
export interface BatteryStatus {
  battery_percent?: number | null;
  available: boolean;
  charging?: boolean | null;
  ts?: number | null;
  hint?: string | null;
  pad: string;
}
/**
 * The keys that are down, on the pad or on the HUD's picture of it.
 */
export interface ButtonState {
  held: string[];
  primary_bitmap_hex: string;
  secondary_bitmap_hex: string;
  /**
   * 0 to 7 are K1 to K8.
   */
  held_primary_bits: number[];
  /**
   * 0 to 2 are K9 to K11.
   */
  held_secondary_bits: number[];
  latest_report: unknown;
  pad: string;
  /**
   * The pad that a bare key name means.
   */
  first: boolean;
  state: ConnectionState;
  message: string;
  /**
   * Reports come from a file, not from a device.
   */
  replay: boolean;
}
/**
 * A press, or the lack of one.
 */
export interface PressWait {
  timed_out: boolean;
  /**
   * A ShortcutRemoteEvent, or `aborted` if the pad was released meanwhile.
   */
  event?: PressOrAbort | null;
  timeout_ms?: number | null;
  /**
   * Present if the wait ran out while the pad was not connected.
   */
  device?: DeviceState | null;
}
/**
 * Whether there was an open pad to release.
 */
export interface DeviceRelease {
  released: boolean;
  aborted_waiters: number;
  reason?: string | null;
  pad: string;
}
/**
 * The key or wheel that was used.
 */
export interface PickedControl {
  /**
   * Under the name that bindings use. Absent if none was used in time.
   */
  control?: string | null;
}
/**
 * The keys that are down now.
 */
export interface HeldKeys {
  held: string[];
}
/**
 * What the person said.
 */
export interface QuestionAnswer {
  /**
   * `answered`, `dismissed` or `timed_out`.
   */
  outcome: string;
  choice?: string | null;
  /**
   * Of that choice, from 0.
   */
  index?: number | null;
}
/**
 * A press of a key that is bound to {agent: label}.
 */
export interface AgentKeyPress {
  timed_out: boolean;
  /**
   * {ts, pad, key, label}
   */
  event?: ShortcutRemoteEvent | null;
}
/**
 * The desktop, in the pixels that input operations take.
 */
export interface ScreenList {
  /**
   * The primary one first.
   */
  monitors: Monitor[];
  /**
   * Absent under Wayland, which hides it.
   */
  pointer?: Point | null;
}
/**
 * One display, and the part of the desktop that it shows.
 */
export interface Monitor {
  name: string;
  primary: boolean;
  x: number;
  y: number;
  width: number;
  height: number;
}
/**
 * A picture. Its point (x, y) is on the desktop at (area.x + x / scale_x, area.y + y / scale_y).
 */
export interface Screenshot {
  image: Image;
  width: number;
  height: number;
  area: Rect;
  scale_x: number;
  scale_y: number;
  markers?: Marker[];
  /**
   * Why a part of it is grey.
   */
  degraded?: string | null;
}
/**
 * An image file.
 */
export interface Image {
  mime_type: string;
  size_bytes: number;
  /**
   * In base64. Over MCP it comes as an image item instead.
   */
  data: string;
}
/**
 * A red square with a yellow rim and a white centre, in the picture's pixels.
 */
export interface Marker {
  /**
   * `tl` for top left, `br` for bottom right.
   */
  id: string;
  /**
   * @minItems 2
   * @maxItems 2
   */
  center: number[];
  size: number;
  dot_size: number;
}
/**
 * The result of each check.
 */
export interface Checkup {
  findings: CheckResult[];
}
/**
 * The result of checking one part.
 */
export interface CheckResult {
  part: string;
  status: Health;
  /**
   * Includes the remedy, if there is a problem.
   */
  detail: string;
}
/**
 * The permissions that the daemon lacks.
 */
export interface MissingPermissions {
  missing: CheckResult[];
}
/**
 * The change to the client's settings.
 */
export interface ConnectResult {
  changed: boolean;
  file: string;
  /**
   * The lines removed (-) and added (+) in padhelm's entry.
   */
  diff: string;
  /**
   * Present if hooks are added or removed.
   */
  hooks?: FileChange | null;
  note: string;
}
export interface FileChange {
  file: string;
  /**
   * The lines removed (-) and added (+) in padhelm's entry.
   */
  diff: string;
}
/**
 * The result, in words.
 */
export interface ServiceInstalled {
  note: string;
}
/**
 * Holds the list or the entry asked for. An unknown name gives null.
 */
export interface Introspection {
  operations?: unknown[] | null;
  operation?: unknown;
  types?: unknown[] | null;
  type?: unknown;
  _protocol?: unknown;
}
/**
 * The daemon's state. A part is absent until it has been tried.
 */
export interface Status {
  /**
   * The first pad.
   */
  device: DeviceState;
  pads: DeviceState[];
  input?: InputState | null;
  board?: BoardState | null;
  helm: HelmState;
  voice: VoiceState;
  config?: ConfigState | null;
  approval?: ApprovalState | null;
  /**
   * For the person only.
   */
  coding_sessions?: CodingSession[] | null;
  version: string;
  pid: number;
  /**
   * Unix milliseconds.
   */
  started_at: number;
  uptime_ms: number;
  hud_url?: string | null;
  current_layer: number;
  current_layer_label: string;
  current_layer_name: string;
  wheel_value: WheelValue;
  device_open: boolean;
}
/**
 * The HUD's address.
 */
export interface HudUrl {
  url: string | null;
  enabled: boolean;
  port: number | null;
  /**
   * Clients of the events socket.
   */
  connected_clients: number;
  note: string;
}
/**
 * The buffered events.
 */
export interface RecentEvents {
  /**
   * Each a ShortcutRemoteEvent.
   */
  events: ShortcutRemoteEvent[];
  count: number;
  total_in_buffer: number;
}
/**
 * A one-time link.
 */
export interface HudLink {
  url: string;
}
/**
 * How the HUD was shown.
 */
export interface HudOpened {
  /**
   * False if a HUD was open, or opening, already.
   */
  started_browser: boolean;
}
/**
 * The traced turns.
 */
export interface TraceList {
  /**
   * The newest 50, the newest first.
   */
  turns: TraceTurnEntry[];
  /**
   * Whether calls that do not ask for it are traced.
   */
  enabled: boolean;
}
/**
 * One traced turn of one agent.
 */
export interface TraceTurnEntry {
  session: string;
  turn: string;
  /**
   * Unix milliseconds.
   */
  started_at: number;
  actions: number;
  failures: number;
}
/**
 * One turn's actions.
 */
export interface TracedTurn {
  actions: TracedAction[];
  /**
   * How many follow the first 500.
   */
  omitted?: number | null;
}
/**
 * One traced call.
 */
export interface TracedAction {
  id: string;
  summary: string;
  operation: string;
  ok: boolean;
  /**
   * Why it failed.
   */
  error: string | null;
  /**
   * Unix milliseconds.
   */
  started_at: number;
  duration_ms: number | null;
  pictures: string[];
}
/**
 * A picture from a trace.
 */
export interface TracedPicture {
  image: Image;
}
/**
 * What was deleted.
 */
export interface DeletedTraces {
  actions: number;
}
/**
 * An accepted command. The event `voice_command_done` reports how it ended.
 */
export interface AcceptedCommand {
  accepted: boolean;
  text: string;
  id: number;
  result?: VoiceDone | null;
}
/**
 * A press of the voice key. `voice_state` events tell what follows.
 */
export interface VoiceKeyPress {
  /**
   * False if earlier presses are still waiting.
   */
  accepted: boolean;
}
/**
 * The start of the setup.
 */
export interface VoiceSetupStart {
  /**
   * False if it was under way already.
   */
  started: boolean;
}
/**
 * The apps.
 */
export interface AppList {
  /**
   * Those with windows first.
   */
  apps: AppInfo[];
  /**
   * How many passed the filters.
   */
  matched: number;
  total: number;
}
/**
 * An app. One with no window counts as not running.
 */
export interface AppInfo {
  id: string;
  name: string;
  executable?: string | null;
  /**
   * Whether it is in the system's app menu, and so starts without approval.
   */
  installed: boolean;
  windows: number[];
}
/**
 * The windows.
 */
export interface WindowList {
  /**
   * The frontmost first.
   */
  windows: WindowInfo[];
}
/**
 * A window. What could not be measured is absent.
 */
export interface WindowInfo {
  id: number;
  title: string;
  app: string;
  pid?: number | null;
  executable?: string | null;
  /**
   * On the desktop. Points in a window count from its top left corner.
   */
  area?: Rect | null;
  foreground: boolean;
  minimized: boolean;
  /**
   * From 1, under GNOME and KDE.
   */
  workspace?: number | null;
  /**
   * Present only if true.
   */
  maximized?: boolean | null;
  visible_fraction?: number | null;
  /**
   * False while a modal dialog is open over it.
   */
  accepts_input: boolean;
  /**
   * That dialog.
   */
  blocked_by?: number | null;
  /**
   * The window that this one is a dialog of.
   */
  dialog_of?: number | null;
  /**
   * A bare spot of its title bar, on the desktop, if it is in the background.
   */
  raise_point?: Point | null;
  /**
   * False if its app is hung.
   */
  responding?: boolean | null;
  /**
   * True if it runs as administrator, and so takes input from the board alone.
   */
  elevated?: boolean | null;
}
/**
 * A window, its controls and its picture.
 */
export interface WindowState {
  window: WindowInfo;
  /**
   * A line for each element: its number, role, 'name', ='value' and states.
   */
  outline?: string | null;
  /**
   * In place of the outline: lines that are new (+), different (~) or gone (-).
   */
  changes?: string | null;
  /**
   * In place of the outline.
   */
  elements?: ElementDetail[] | null;
  /**
   * How many more there are beyond `max_elements`.
   */
  omitted?: number | null;
  /**
   * How many are in closed menus and on other pages.
   */
  hidden?: number | null;
  /**
   * The window holds more than was read. Elements that do are marked `partial`.
   */
  incomplete?: boolean | null;
  /**
   * Why the controls are missing.
   */
  no_tree?: string | null;
  image?: Image;
  width?: number;
  height?: number;
  area?: Rect;
  scale_x?: number;
  scale_y?: number;
  markers?: Marker[];
  /**
   * Why a part of it is grey.
   */
  degraded?: string | null;
  /**
   * Why the picture is missing.
   */
  no_screenshot?: string | null;
}
/**
 * An element with its place and its actions.
 */
export interface ElementDetail {
  element: number;
  depth: number;
  role: ElementRole;
  name: string;
  /**
   * The full length, if `name` is only its start.
   */
  name_chars?: number | null;
  value?: string | null;
  /**
   * The full length, if `value` is only its start. `get_text` gives the rest.
   */
  value_chars?: number | null;
  states: string[];
  /**
   * In the window.
   */
  area?: Rect | null;
  actions: string[];
}
/**
 * A part of a text. Offsets and lengths count characters.
 */
export interface TextPage {
  text: string;
  /**
   * Of all that could be read.
   */
  total_chars: number;
  /**
   * Where the next page begins, while more remains.
   */
  next_offset?: number | null;
  /**
   * The app holds more than could be read, or is still loading it.
   */
  incomplete?: boolean | null;
  /**
   * Headers, footers, footnotes and text boxes are left out. Each is an element while in view.
   */
  body_only?: boolean | null;
  window: number;
  /**
   * The element read.
   */
  element: number;
}
/**
 * Where the targets are.
 */
export interface TargetMatches {
  /**
   * One for each target, in order.
   */
  targets: FindResult[];
  window: number;
}
/**
 * What a key can be bound to on this desktop.
 */
export interface BindingChoices {
  /**
   * Each as `{ app = … }` takes it.
   */
  apps: string[];
  /**
   * The one that was in front last comes first.
   */
  windows: WindowChoice[];
  /**
   * The window whose menus were read.
   */
  window?: number | null;
  /**
   * Each item's path, as `{ menu = … }` takes it.
   */
  menu_items: string[][];
  /**
   * Why there are no menu items.
   */
  no_menus?: string | null;
}
/**
 * An open window.
 */
export interface WindowChoice {
  id: number;
  title: string;
  app: string;
}
/**
 * What was waited for. Empty when waiting with `gone`.
 */
export interface Observation {
  window?: number | null;
  element?: number | null;
  /**
   * The element's line of the outline.
   */
  line?: string | null;
}
/**
 * The answer of `GET /control/status`.
 */
export interface ControlStatus {
  /**
   * The first pad.
   */
  device: DeviceState;
  pads: DeviceState[];
  input?: InputState | null;
  board?: BoardState | null;
  helm: HelmState;
  voice: VoiceState;
  config?: ConfigState | null;
  approval?: ApprovalState | null;
  /**
   * For the person only.
   */
  coding_sessions?: CodingSession[] | null;
  version: string;
  pid: number;
  /**
   * Unix milliseconds.
   */
  started_at: number;
  uptime_ms: number;
  hud_url?: string | null;
  current_layer: number;
  current_layer_label: string;
  current_layer_name: string;
  wheel_value: WheelValue;
  device_open: boolean;
  revoked: AgentInfo[];
  label: string;
  /**
   * Whether the login service is installed.
   */
  service: boolean;
  /**
   * It is installed, and not disabled.
   */
  starts_at_login: boolean;
  open_sessions: number;
}
