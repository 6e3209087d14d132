// View and theme switching. The view is kept in the URL hash so that Back and reload work.

import { activeNotices } from "../state/notices.js";
import { readStored, writeStored } from "../state/storage.js";
import { setTexts, find, setAttr, watch } from "../ui/dom.js";
import { iconButton } from "../ui/widgets.js";

const VIEWS = ["pad", "editor", "agents", "health", "compact"];

/** @type {Mount} */
export function mountNavigation({ set }) {
  const follow = () => set({ view: VIEWS.find((view) => location.hash === `#${view}`) ?? "pad" });
  addEventListener("hashchange", follow);
  follow();

  const openSmall = () => open("/#compact", "padhelm-compact", "popup,width=440,height=340");
  find("#layer-bar").append(iconButton("compact", "Open a compact window", openSmall));

  const theme = /** @type {HTMLSelectElement} */ (find("#theme"));
  const applyTheme = () => writeStored("theme", (document.documentElement.style.colorScheme = theme.value));
  theme.value = readStored("theme") ?? "";
  theme.onchange = applyTheme;
  applyTheme();

  const drawView = watch((state) => [state.view], ({ view }) => {
    document.body.dataset.view = view;
    for (const link of document.querySelectorAll("nav a")) setAttr(link, "aria-current", link.matches(`[href="#${view}"]`) && "page");
    for (const page of find("main").children) page.toggleAttribute("hidden", page.id !== `${view === "compact" ? "pad" : view}-view`);
    scrollTo(0, 0);
  });

  return (state) => {
    drawView(state);
    const faults = activeNotices(state).filter(({ tone }) => tone === "error").length;
    const agents = state.agents.filter(({ revoked }) => !revoked).length + state.agentsOmitted;
    setTexts(document.body, { "#agent-count": String(agents || ""), "#fault-count": String(faults || "") });
  };
}
