//! Turns the steps that an agent took into a macro that finds its windows and controls by name.

mod recorder;

pub use recorder::{DoneStep, TurnRecorder};
use serde_json::{Value, json};

use super::apps::{app_of_window, binding_name};
use crate::api::ElementRole;
use crate::platform::{InstalledApp, Window, WindowKind};

/// Parameters that mean something only in the call that they came with.
const CALL_PARAMS: [&str; 7] =
    ["window", "element", "backend", "dry_run", "trace", "fields", "raise"];

struct MacroWriter<'a> {
    all: &'a [DoneStep],
    installed: &'a [InstalledApp],
    steps: Vec<Value>,
    raised_apps: Vec<&'a str>,
    /// The window that the last step acted on.
    current: Option<String>,
}

fn is_dialog(window: &Window) -> bool {
    window.kind != WindowKind::Normal && !window.title.is_empty()
}

/// The steps as the config takes them. Fails if a step cannot be repeated by name. Pure.
pub fn to_macro(all: &[DoneStep], installed: &[InstalledApp]) -> Result<Vec<Value>, String> {
    let mut writer =
        MacroWriter { all, installed, steps: Vec::new(), raised_apps: Vec::new(), current: None };
    for (index, step) in all.iter().enumerate() {
        writer.add(step).map_err(|why| {
            let (number, name, later) = (index + 1, step.operation.name, all.len() - index - 1);
            format!("step {number} ({name}) {why}. End the turn and do the job again by name, or keep the {later} later steps with `last_steps`")
        })?;
    }
    Some(writer.steps)
        .filter(|it| !it.is_empty())
        .ok_or("that turn has no step to repeat".to_owned())
}

impl<'a> MacroWriter<'a> {
    /// A main window's title changes with its document, so its app names it where that is enough.
    fn name_of(&self, window: &Window) -> String {
        let mut used = self.all.iter().filter_map(|it| it.subject.window.as_ref());
        let has_sibling =
            used.any(|it| it.app == window.app && it.id != window.id && !is_dialog(it));
        if is_dialog(window) || has_sibling || window.app.is_empty() {
            &window.title
        } else {
            &window.app
        }
        .clone()
    }

    /// Adds what brings the window up. Returns its name.
    fn enter(&mut self, window: &'a Window, control: Option<&str>) -> String {
        let name = self.name_of(window);
        if !self.raised_apps.contains(&window.app.as_str()) && !is_dialog(window) {
            self.raised_apps.push(&window.app);
            let app = app_of_window(window, self.installed);
            self.steps.extend(app.map(|it| json!({"app": binding_name(it, self.installed)})));
        }
        let is_new = self.current.replace(name.clone()).as_ref() != Some(&name);
        match control {
            Some(control) => self.steps.push(json!({"wait_for": control, "window": name})),
            None if is_new => self.steps.push(json!({"wait_for_window": name})),
            None => {}
        }
        name
    }

    fn push_in(&mut self, step: &'a DoneStep, control: Option<&str>, mut written: Value) {
        if let Some(window) = &step.subject.window {
            let name = self.enter(window, control);
            match written.get_mut("params") {
                Some(params) => params["window"] = name.into(),
                None => written["window"] = name.into(),
            }
        }
        written.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, it| !it.is_null()));
        self.steps.push(written);
    }

    fn add(&mut self, step: &'a DoneStep) -> Result<(), &'static str> {
        let DoneStep { operation, params, subject, pause } = step;
        let given = |name: &str| params.get(name).cloned().unwrap_or_default();
        let unless = |name: &str, usual: Value| Some(given(name)).filter(|it| *it != usual);
        let described = given("target").as_str().map(str::to_owned);
        let control = || {
            described
                .as_deref()
                .or(subject.control.as_deref())
                .ok_or("acted on a control that has no name of its own")
        };
        let mut rest = params.clone();
        rest.retain(|name, _| !CALL_PARAMS.contains(&name.as_str()));
        if subject.is_found_by_vision {
            return Err("found its target in a picture");
        } else if subject.role == Some(ElementRole::Password) {
            return Err(
                "may have gone to a password field, and the config is no place for a password",
            );
        }
        match operation.name {
            "click" | "drag" | "button_down" | "button_up" => return Err("went by pixels"),
            "key_down" | "key_up" => return Err("held a key across steps"),
            // A control that is found by name is scrolled to, and waited for.
            "move_pointer" | "hover" | "scroll" | "wait_for" => {}
            "perform_secondary_action"
                if given("action").as_str().is_some_and(|it| it.starts_with("scroll")) => {}
            "launch_app" => {
                self.raised_apps.extend(subject.window.as_ref().map(|it| it.app.as_str()));
                let mut written = json!({"app": given("app")});
                unless("args", json!([]))
                    .filter(Value::is_array)
                    .into_iter()
                    .for_each(|it| written["args"] = it);
                self.steps.push(written);
            }
            "click_element" if let Some(path) = &subject.menu_path => {
                self.push_in(step, None, json!({"menu": path}))
            }
            "click_element" | "click_target" => {
                let several = given("targets").as_array().cloned().unwrap_or_default();
                let mut targets = Vec::from_iter(several.iter().filter_map(Value::as_str));
                if targets.is_empty() {
                    targets.push(control()?);
                }
                for target in targets {
                    let (count, button) =
                        (unless("count", 1.into()), unless("button", "left".into()));
                    let written = match unless("modifiers", json!([])).filter(Value::is_array) {
                        None => json!({"click": target, "clicks": count, "button": button}),
                        Some(held) => {
                            json!({"call": "click_target", "params": {"target": target, "count": count, "button": button, "modifiers": held}})
                        }
                    };
                    self.push_in(step, Some(target), written);
                }
            }
            "perform_secondary_action" => {
                let is_field = subject.role == Some(ElementRole::Field);
                if given("action") != "select" && !(given("action") == "focus" && is_field) {
                    return Err("ran an action that only an element's number reaches");
                }
                self.push_in(step, Some(control()?), json!({"click": control()?}));
            }
            "set_value" => self.push_in(
                step,
                Some(control()?),
                json!({"set": control()?, "value": given("value")}),
            ),
            "type_text" => {
                let target = (!given("target").is_null()).then(control).transpose()?;
                let is_typed = |c: &char| {
                    !c.is_control()
                        || (*c == '\n' && given("newlines") == true)
                        || (*c == '\t' && given("tabs") == true)
                };
                let text = String::from_iter(
                    given("text").as_str().unwrap_or_default().chars().filter(is_typed),
                );
                self.push_in(step, target, json!({"text": text, "target": target}));
            }
            "press_key" => self.push_in(step, None, json!({"chord": given("chord")})),
            "invoke_menu" => self.push_in(step, None, json!({"menu": given("path")})),
            name @ ("select_file_in_dialog"
            | "select_folder_in_dialog"
            | "set_save_path_in_dialog") => {
                self.steps.push(json!({"call": name, "params": rest}));
                return Ok(());
            }
            name => self.push_in(step, None, json!({"call": name, "params": rest})),
        }
        if let Some(window) =
            subject.window.as_ref().filter(|it| subject.has_closed_window && is_dialog(it))
        {
            self.steps.push(json!({"wait_for_window": window.title, "gone": true}));
        }
        self.steps.extend((!pause.is_zero()).then(|| json!({"wait_ms": pause.as_millis() as u64})));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, Instant};

    use super::*;
    use crate::api::find_operation;
    use crate::desktop::tasks::StepSubject;

    fn step(operation: &str, params: Value, kind: WindowKind, control: Option<&str>) -> DoneStep {
        let title = if kind == WindowKind::Dialog { "Find" } else { "a.txt - Notes" }.to_owned();
        let subject = StepSubject {
            window: Some(Window { title, kind, app: "notes".into(), ..Window::default() }),
            has_closed_window: kind == WindowKind::Dialog,
            control: control.map(str::to_owned),
            ..StepSubject::default()
        };
        let operation = find_operation(operation, false).ok().unwrap();
        DoneStep {
            operation,
            params: params.as_object().cloned().unwrap(),
            subject,
            pause: Duration::ZERO,
        }
    }

    #[test]
    fn numbers_become_names_and_each_window_is_waited_for() {
        let done = [
            step(
                "invoke_menu",
                json!({"window": 3, "path": ["Edit", "Find"]}),
                WindowKind::Normal,
                None,
            ),
            step("hover", json!({"x": 1, "y": 1}), WindowKind::Normal, None),
            step(
                "click_element",
                json!({"element": 41, "count": 1}),
                WindowKind::Dialog,
                Some("Close"),
            ),
            step("type_text", json!({"text": "a\nb\t", "tabs": true}), WindowKind::Normal, None),
        ];
        let app = InstalledApp {
            id: "notes".into(),
            name: "Notes".into(),
            command: vec!["notes".into()],
            ..<_>::default()
        };
        let expected = json!([
            {"app": "Notes"},
            {"wait_for_window": "notes"},
            {"menu": ["Edit", "Find"], "window": "notes"},
            {"wait_for": "Close", "window": "Find"},
            {"click": "Close", "window": "Find"},
            {"wait_for_window": "Find", "gone": true},
            {"wait_for_window": "notes"},
            {"text": "ab\t", "window": "notes"},
        ]);
        assert_eq!(Value::from(to_macro(&done, &[app]).unwrap()), expected);
    }

    #[test]
    fn a_step_without_a_name_is_refused_and_not_left_out() {
        for (operation, why) in
            [("click", "went by pixels"), ("click_element", "no name of its own")]
        {
            let done = [step(operation, json!({"element": 1}), WindowKind::Normal, None)];
            assert!(to_macro(&done, &[]).unwrap_err().contains(why));
        }
    }

    #[test]
    fn only_the_last_turn_is_kept_and_never_a_part_of_it_unasked() {
        let recorder = TurnRecorder::default();
        let record = |agent, count| {
            (0..count).for_each(|_| {
                recorder.record(
                    agent,
                    step("hover", json!({}), WindowKind::Normal, None),
                    Instant::now(),
                )
            })
        };
        let count = |agent, last| recorder.last_turn(agent, last).map(|it| it.len()).ok();
        record("one", 3);
        recorder.end_turn("one");
        record("one", 2);
        record("other", 101);
        assert_eq!(
            [
                count(Some("one"), None),
                count(None, None),
                count(None, Some(5)),
                count(Some("third"), None)
            ],
            [Some(2), None, Some(5), None]
        );
    }
}
