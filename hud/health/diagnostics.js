// Shows the results of `padhelm doctor`, and connects MCP clients.

import { onActivate } from "../input/echo-guard.js";
import { capitalize } from "../state/selectors.js";
import { el, find, setChildren, setText, watch } from "../ui/dom.js";
import { button, diffBlock, setIndicator, prose, showErrorsIn } from "../ui/widgets.js";

/** @type {Record<string, string>} */
const PART_NAMES = {
  pad: "Keypad", board: "Input board", capture: "Screenshots", controls: "App controls", agent: "Voice agent",
  service: "Start at login", clients: "Agent clients", rivals: "Other drivers", privacy: "Privacy permission",
};

/** Most severe first. @type {Record<Finding["status"], StatusText>} */
const STATUSES = { failed: { text: "Needs attention", tone: "error" }, off: { text: "Off", tone: "plain" }, ok: { text: "OK", tone: "good" } };

/** @typedef {Params<"connect_client">["client"]} Client */

/** @type {[Client, string][]} */
const CLIENTS = [["claude", "Claude Code"], ["claude-desktop", "Claude Desktop"], ["codex", "Codex"], ["cursor", "Cursor"], ["vscode", "VS Code"]];

/** @type {Mount} */
export function mountDiagnostics({ call, set }) {
  const summary = find("#diagnostics-summary");

  let running = false;
  let isQueued = false;

  async function check() {
    isQueued = true;
    if (running) return;
    running = true;
    while (isQueued) {
      isQueued = false;
      await showErrorsIn(find("#diagnostics-error"), runChecks);
    }
    running = false;
  }

  async function runChecks() {
    setText(summary, "Checking…");
    const { findings } = await call("check_parts", { all: true }).finally(() => setText(summary));
    const sorted = Object.keys(STATUSES).flatMap((status) => findings.filter((finding) => finding.status === status));
    const failed = findings.filter(({ status }) => status === "failed").length;
    setText(summary, failed ? `${failed} of ${findings.length} failed` : "No problems found");
    setChildren(find("#findings"), ...sorted.map(findingRow));
    set({ findings });
  }
  onActivate(find("#check"), check);
  offerClients(call, check);

  // The checks take a screenshot and start programs, so they run only while the Health view is open.
  return watch(
    (state) => [state.view, state.connection, state.service, state.config, state.pads[state.firstPad ?? ""]?.device],
    ({ view, config }) => view === "health" && config && check(),
  );
}

/** @param {Finding} finding */
function findingRow({ part, status, detail }) {
  const withCommand = capitalize(detail).replace(/(?<=:\n)sudo [^`]+$/, "`$&`");
  const head = el("div", {}, el("h3", {}, PART_NAMES[part] ?? capitalize(part)), setIndicator(el("span", "indicator"), STATUSES[status]));
  return el("li", {}, head, prose(withCommand, "soft"));
}

/** Previews the change to a client's settings before writing it. @param {Call} call @param {() => void} onChanged */
function offerClients(call, onChanged) {
  const [preview, error] = [find("#client-preview"), find("#client-error")];

  /** @param {Client} client @param {string} name */
  async function show(client, name) {
    setChildren(preview);
    const { file, diff } = await call("connect_client", { client, dry_run: true });
    const undo = !diff;
    const apply = () => showErrorsIn(error, async () => {
      setChildren(preview, prose((await call("connect_client", { client, undo })).note));
      onChanged();
    });
    const where = prose(`${undo ? "padhelm is already configured in" : "This will be written to"} \`${file}\``, "hint");
    setChildren(preview, where, diff && diffBlock(diff), button(`${undo ? "Disconnect" : "Connect"} ${name}`, apply, "button primary"));
  }
  const chips = CLIENTS.map(([client, name]) => button(name, () => showErrorsIn(error, () => show(client, name)), "chip"));
  setChildren(find("#clients"), ...chips);
}
