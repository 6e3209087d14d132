// The form for one action: a gesture of a key, a side of a wheel or a step of a macro.

import { capitalize } from "../state/selectors.js";
import { el, find, setAttr, setChildren, setProse } from "../ui/dom.js";
import { button, errorLine, iconButton } from "../ui/widgets.js";
import { changed, field, labelled, select } from "./fields.js";
import { fromDraft, humanize, KINDS, kindOf, STEP_KINDS, toDraft } from "./kinds.js";
import { sectionsOf } from "./sections.js";
import { recordButton } from "./recorder.js";

const CHECK_AFTER_MS = 250;
const INVALID_PARAMS = "Parameters must be a valid JSON object.";
const CHORD_HINT = "“primary” is Ctrl, or Cmd on a Mac. If the browser intercepts a shortcut, such as ctrl+w, type its name instead.";

/**
 * @typedef {object} FormOptions
 * @property {Keymap} keymap
 * @property {string[]} kinds
 * @property {(action: unknown) => Promise<unknown>} check Validates only this action with a dry run, so any error belongs to this form.
 * @property {Record<string, import("./kinds.js").Field>} extras Fields shown for every kind of action.
 */

/** Edits `holder[slot]`. @param {Table} holder @param {string | number} slot @param {FormOptions} formOptions @returns {HTMLElement} */
export function actionForm(holder, slot, formOptions) {
  const form = el("div", "action");
  const error = errorLine();
  let timer = 0;

  /** @param {string | Table} given */
  function draw(given) {
    const action = (holder[slot] = toDraft(given));
    const kind = kindOf(action);
    const chooser = select(formOptions.kinds.map((each) => [each, KINDS[each].title]), kind ?? "Other (edit in config.toml)", (chosen) => {
      if (!KINDS[chosen]) return;
      draw({ [chosen]: chosen === "steps" ? [""] : (optionsOf(chosen, formOptions.keymap)?.[0]?.[0] ?? "") });
      find("select", form).focus();
      changed(form);
    });
    const main = kind ? mainField(action, kind, formOptions) : el("code", {}, JSON.stringify(action));
    const more = Object.entries({ ...KINDS[kind ?? ""]?.more, ...formOptions.extras }).map(([name, spec]) => field(action, name, spec));
    setChildren(form, labelled("Action", chooser), main, error, ...more);
  }

  async function check() {
    const startedTimer = timer;
    const action = fromDraft(holder[slot]);
    // Each macro step has its own form and check, so a valid placeholder replaces the steps here.
    const own = action?.steps ? { ...action, steps: ["f1"] } : action;
    const hasInvalidParams = typeof own?.params === "string";
    const failure = hasInvalidParams ? INVALID_PARAMS : own ? await formOptions.check(own).then(() => "", ({ message }) => message) : "";
    if (startedTimer !== timer) return;
    setProse(error, capitalize(failure.replace(/\.? Nothing has changed$/, "")));
    const control = !action?.steps && error.previousElementSibling?.querySelector("input, textarea, select");
    if (control) setAttr(control, "aria-invalid", failure !== "" && !hasInvalidParams);
    if (action?.call) setAttr(find(":scope > .field > textarea", form), "aria-invalid", hasInvalidParams);
  }

  form.oninput = ({ target }) => {
    if (/** @type {Element} */ (target).closest(".action") !== form) return;
    clearTimeout(timer);
    timer = window.setTimeout(check, CHECK_AFTER_MS);
  };
  draw(holder[slot]);
  // Check at once, so an error reappears after its step is moved or its tab is reopened.
  check();
  return form;
}

/** @param {string} kind @param {Keymap} keymap */
function optionsOf(kind, keymap) {
  const { options } = KINDS[kind];
  if (options === "wheels") return Object.entries(keymap.wheels).map(([name, { label }]) => [name, label ?? name]);
  if (options !== "layers") return options?.map((name) => [name, humanize(name)]);
  const layers = sectionsOf(keymap).filter(({ id }) => id.startsWith("layer"));
  return layers.map(({ table, name, target }) => [table.name ?? String(target.layer), name]);
}

/** @param {Table} action @param {string} kind @param {FormOptions} formOptions */
function mainField(action, kind, formOptions) {
  if (kind === "steps") return stepList(action.steps, formOptions);
  const options = optionsOf(kind, formOptions.keymap);
  if (options) return labelled(KINDS[kind].label, select(options, String(action[kind]), (value) => (action[kind] = value)));
  const typed = field(action, kind, KINDS[kind], true);
  if (kind !== "chord") return typed;

  const input = Object.assign(find("input", typed), { placeholder: "Record, or type it", value: action.chord });
  const record = recordButton((chord) => {
    input.value = chord;
    changed(input);
    // Clear the label, which described the old shortcut.
    const label = input.closest(".action")?.querySelector(":scope > .field > input[type=text]");
    if (label) changed(Object.assign(label, { value: "" }));
  });
  return el("div", {}, el("div", "chord", typed, record), el("small", "chord-hint", CHORD_HINT));
}

/** @param {Table[]} steps @param {FormOptions} formOptions */
function stepList(steps, formOptions) {
  const list = el("ol", "steps");
  // The check adds a second step, because the daemon rejects a macro that only waits.
  const stepOptions = { ...formOptions, kinds: STEP_KINDS, extras: {}, check: (/** @type {unknown} */ step) => formOptions.check({ steps: [step, "f1"] }) };

  /** @param {() => unknown} change @param {number} focused */
  function rearrange(change, focused) {
    change();
    draw();
    changed(list);
    (list.children[focused]?.querySelector("select") ?? add).focus();
  }

  function draw() {
    setChildren(list, ...steps.map((_, index) => el("li", {},
      el("div", "step-head", el("span", "badge", String(index + 1)),
        index > 0 && iconButton("up", `Move step ${index + 1} up`, () => rearrange(() => steps.splice(index - 1, 0, ...steps.splice(index, 1)), index - 1)),
        iconButton("close", `Remove step ${index + 1}`, () => rearrange(() => steps.splice(index, 1), index))),
      actionForm(steps, index, stepOptions))));
  }
  const add = button("Add a step", () => rearrange(() => steps.push(toDraft()), steps.length));
  draw();
  return el("div", "stack", list, add);
}
