// The editor: a place is chosen in the list, a subject on the pad, and the panel edits that subject there.

import { onActivate } from "../input/echo-guard.js";
import { el, find, keyedList, mark, put, setProse, setText, watch } from "../ui/dom.js";
import { button } from "../ui/widgets.js";
import { createBoard } from "./board.js";
import { importPanel } from "./import-panel.js";
import { keyPanel } from "./key-panel.js";
import { enablePicking } from "./picker.js";
import { appPanel, layerPanel, placePanel } from "./place-panel.js";
import { inLowerCase, placesOf } from "./places.js";
import { onRevision } from "./revision.js";
import { modePanel, wheelPanel } from "./wheel-panel.js";

/** A subject is one of these, and for a control a colon and its name. @type {Record<string, (desk: Desk, name: string) => Panel>} */
const PANELS = {
  place: placePanel, key: keyPanel, wheel: wheelPanel, mode: modePanel, import: importPanel,
  "new-layer": (desk) => layerPanel(desk), "new-app": (desk) => appPanel(desk),
};

/** @type {Mount} */
export function mountEditor({ call, refresh, set }) {
  const [view, slot, news] = [find("#editor-view"), find("#panel"), find("#news")];
  /** Forms with changes that are not saved. They wait here while the person looks at something else. */
  const unsaved = new Map();
  let subject = "place";
  let chosenPlace = "";
  let shownPlace = "";
  /** The identity of the chosen place, which is followed if it moves. */
  let followed = "";
  /** @type {Keymap} */
  let latest;
  /** @type {Keymap | undefined} */
  let read;
  let built = "";
  let wantsFocus = false;
  let changesOut = 0;
  let hasMovedOn = false;

  /** @param {string} next @param {string} [placeId] */
  function open(next, placeId) {
    if (placeId) followed = "";
    [subject, chosenPlace, wantsFocus, hasMovedOn] = [next, placeId ?? shownPlace, true, changesOut > 0];
    setText(news);
    set({});
  }

  /**
   * The answer and the new keymap come in either order. A form drawn from only one of them
   * would be another layer's, so the editor stands still until it has both. @type {Desk["change"]}
   */
  async function change(operation, params) {
    changesOut += 1;
    mark(view, "aria-busy", true);
    try {
      const answer = await call(operation, params);
      latest = inLowerCase((await refresh()) ?? latest);
      return answer;
    } finally {
      changesOut -= 1;
      set({});
    }
  }

  /** @param {Keymap} keymap @param {Place} place @param {string} id */
  function createForm(keymap, place, id) {
    const [sort, name] = subject.split(/:(.*)/);
    /** @type {Desk["done"]} */
    function done(text, next, placeId) {
      if (next && !hasMovedOn) open(next, placeId);
      unsaved.delete(id);
      form.classList.remove("unsaved");
      setProse(news, text);
      set({});
    }
    const { title, note, body } = PANELS[sort]({ call, change: onRevision(change, () => latest, subject, keymap, place), keymap, place, open, done }, name);
    const discard = button("Discard changes", () => [(built = ""), done("")], "link discard");
    const head = el("div", "card-head", el("h2", { tabIndex: -1 }, title), el("span", "soft grow", (sort === "key" || sort === "wheel") && `on ${place.name}`), discard);
    const form = el("form", { className: "stack", noValidate: true }, head, el("p", "soft", note), ...body);
    form.onsubmit = (event) => event.preventDefault();
    form.oninput = () => {
      unsaved.set(id, form);
      form.classList.add("unsaved");
      form.querySelector(".submit .error")?.replaceChildren();
      setText(news);
    };
    return form;
  }

  /** @param {Keymap} keymap @param {Place} place */
  function showPanel(keymap, place) {
    const id = `${place.identity} ${subject}`;
    const version = `${id} ${keymap.revision}`;
    const old = slot.firstElementChild;
    const form = unsaved.get(id) ?? (built === version ? old : createForm(keymap, place, id));
    if (form !== old) {
      const focused = slot.contains(document.activeElement) && document.activeElement;
      put(slot, form);
      built = unsaved.has(id) ? "" : version;
      if (focused) (form.elements[focused.getAttribute("name") ?? ""] ?? find("h2", form)).focus({ preventScroll: true });
    }
    if (wantsFocus) find("h2", form).focus();
    wantsFocus = false;
  }

  const board = createBoard(open);
  const lists = ["layer", "app"].map((sort) => keyedList(
    find(`#${sort}-places`),
    (/** @type {Place} */ place) => place.id,
    ({ id }) => button("", () => open("place", id), "place"),
    (row, { id, name }) => setText(mark(row, "aria-pressed", id === shownPlace), name),
  ));
  for (const id of ["new-layer", "new-app", "import"]) onActivate(find(`#${id}`), () => open(id));
  enablePicking(call, (control) => open(`${/(^|\.)wheel\d*$/.test(control) ? "wheel" : "key"}:${control}`));

  const draw = watch((state) => [state.padViews, state.layer, subject, chosenPlace, unsaved.size, built, wantsFocus], (state) => {
    const keymap = latest;
    const places = placesOf(keymap);
    const place = places.find(({ identity }) => identity === followed)
      ?? places.find(({ id }) => id === (chosenPlace || `layer:${state.layer}`)) ?? places[1];
    shownPlace = place.id;
    if (chosenPlace) followed = place.identity;
    lists.forEach((drawList, isApps) => drawList(places.filter(({ at }) => Boolean(at.app) === Boolean(isApps))));
    board.label(state, keymap, place, subject);
    showPanel(keymap, place);
  });

  return (state) => {
    if (state.view !== "editor" || !state.keymap) return;
    if (changesOut === 0) {
      hasMovedOn = false;
      mark(view, "aria-busy", false);
      if (read !== state.keymap) latest = inLowerCase((read = state.keymap));
      draw(state);
    }
    board.move(state);
  };
}
