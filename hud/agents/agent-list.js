// The list of connected and revoked agents, with their scopes.

import { el, find, keyedList, setText, watch } from "../ui/dom.js";
import { confirmButton, button, dateTime, setIndicator } from "../ui/widgets.js";

/** @type {Record<string, string> & Record<import("../api.js").Scope, string>} */
const SCOPES = {
  observe: "Reads the pad's state and the keymap",
  screen: "Sees the screen",
  input: "Types and clicks",
  configure: "Changes the keymap",
  control: "Restarts and stops padhelm",
};

/** @type {Mount} */
export function mountAgentList({ commands }) {
  const draw = keyedList(
    find("#agent-list"),
    (/** @type {AgentInfo & {hasHelm: boolean}} */ agent) => agent.id,
    ({ id, name, scopes, token, connected_at }) => el("li", {},
      el("div", "grow",
        el("h3", {}, el("bdi", {}, name), el("span", "indicator")),
        el("p", "hint", `Since ${dateTime(connected_at)}`, token && ` · token “${token}”`),
        el("ul", { className: "chips", ariaLabel: "Scopes" }, ...scopes.map((scope) => el("li", { className: "tag", title: SCOPES[scope] ?? "" }, scope)))),
      confirmButton(["Revoke", "Revoke access", "Keep"], () => commands.run("revoke the agent", "revoke_agent", { id })),
      button("Let back in", () => commands.run("restore the agent's access", "restore_agent", { id }), "button restore")),
    (row, { revoked, hasHelm }) => {
      setIndicator(find(".indicator", row), revoked ? { text: "Revoked", tone: "error" } : hasHelm && { text: "Has the helm", tone: "info" });
      find(".buttons", row).hidden = revoked;
      find(".restore", row).hidden = !revoked;
    },
  );
  return watch((state) => [state.agents, state.helm], ({ agents, agentsOmitted, helm }) => {
    draw(agents.map((agent) => ({ ...agent, hasHelm: agent.id === helm?.holder_id })));
    setText(find("#agents-omitted"), agentsOmitted ? `and ${agentsOmitted} more, which connected earlier` : "");
  });
}
