//! The tools that change the desktop.

use serde_json::{Number, Value, json};

use super::arguments::CoordinateScale;
use super::convert::{self, screenshot_id};
use super::{ToolCall, ToolError, ToolResult};
use crate::api::*;
use crate::geometry::Point;
use crate::keys::{Button, Direction};
use crate::ops::OpReply;
use crate::server::mcp::compat::{merge_objects, narrow};

const UNITS_PER_NOTCH: f64 = 120.0;

fn number(given: &Option<Number>) -> f64 {
    given.as_ref().and_then(Number::as_f64).unwrap_or_default()
}

fn common_fields(reply: &OpReply<InputReport>, effect: &ActionEffect) -> Value {
    let diff = merge_objects([json!({
        "collected": effect.changed.is_some(), "changed": effect.changed, "changes": effect.changes,
        "title": effect.title, "repainted": effect.repainted, "unobserved": effect.unobserved,
        "opened": Some(&effect.opened).filter(|it| !it.is_empty()),
        "closed": Some(&effect.closed).filter(|it| !it.is_empty()),
    })]);
    let simulated = (reply.output.outcome == InputOutcome::Simulated).then_some(true);
    json!({"ok": true, "simulated": simulated, "note": reply.output.note, "stateDiff": diff, "trace": reply.trace})
}

impl ToolCall<'_> {
    pub(super) async fn launch(&self) -> ToolResult {
        let args = &self.args;
        let params = LaunchParams {
            app: args.app.clone(),
            reuse: args.launch_mode == "reuse_or_launch",
            timeout_ms: args.observe_timeout_ms.clamp(0.0, 5000.0) as u16,
            args: None,
            confirmation: ConfirmationToken::default(),
            how: DryRunParams::default(),
        };
        let reply = self.call::<LaunchApp>(params).await?;
        let effect = &reply.output.step.effect;
        let (disposition, message) = match effect.launch {
            Some(LaunchOutcome::Started) => ("observed_window", "It has started."),
            Some(LaunchOutcome::Reused) => {
                ("observed_window", "It was running, and is now in front.")
            }
            Some(LaunchOutcome::NoWindow) => (
                "delegated_launch",
                "It has started and shows no window yet; list the windows in a moment.",
            ),
            None => ("simulated", "Nothing was started."),
        };
        let mut windows = Vec::new();
        if let Some(id) = effect.seen.window {
            windows.extend(
                self.call_untraced::<GetWindow>(id.into()).await.iter().map(convert::window),
            );
        }
        let own = json!({"app": args.app, "launchMode": args.launch_mode, "disposition": disposition, "message": message, "observedWindows": windows});
        Ok(merge_objects([common_fields(&reply, effect), own]))
    }

    /// Converts a point from the call's coordinate space to window pixels.
    fn point(&self, x: f64, y: f64) -> ToolResult<(i16, i16)> {
        let scale = match self.args.coordinate_space == "screenshot" {
            true => self.args.window.screenshot_coordinate_scale.ok_or_else(|| {
                let message =
                    "pass the window object that get_window_state returned with the screenshot";
                ToolError::new("missing_screenshot_coordinate_metadata", message)
            })?,
            false => CoordinateScale { x: 1.0, y: 1.0 },
        };
        Ok((narrow("x", (x * scale.x).round() as i64)?, narrow("y", (y * scale.y).round() as i64)?))
    }

    /// Returns the operation's request, and the result fields that echo the arguments.
    fn translate(&self, window: &WindowInfo) -> ToolResult<(TypedRequest<InputReport>, Value)> {
        let args = &self.args;
        let id = Some(window.id);
        let origin = window.area.unwrap_or_default().start();
        let to_point = |(x, y): (i16, i16)| Point::new(x.into(), y.into());
        let button = match args.button.get(..1) {
            Some("r") => Button::Right,
            Some("m") => Button::Middle,
            _ => Button::Left,
        };
        let count = narrow("click_count", args.click_count as i64)?;
        let element = narrow("element_index", args.element_index.unwrap_or_default() as i64)?;
        let which = ElementId { element, window: id.map(IdOrText::Id) };
        let file = DialogPath { window: id.map(IdOrText::Id), path: args.path.clone() };
        let file_echo = json!({"path": args.path, "helper": self.tool});
        let (request, echo) = match self.tool {
            "activate_window" => (
                TypedRequest::new::<ActivateWindow>(ActivateParams {
                    window: IdOrText::Id(window.id),
                }),
                json!({}),
            ),
            "click" => {
                let (x, y) = self.point(number(&args.x), number(&args.y))?;
                let at = to_point((x, y));
                let click = ClickParams {
                    held: Modifiers::default(),
                    x: Some(x),
                    y: Some(y),
                    button,
                    count,
                    relative: false,
                    move_ms: 0,
                };
                let asked = json!({"x": args.x, "y": args.y});
                let echo = json!({"coordinateSpace": args.coordinate_space, "requestedPoint": asked, "windowPoint": at, "screenPoint": origin + at});
                (TypedRequest::new::<Click>(InWindow::new(click, id)), echo)
            }
            "drag" => {
                let (from_x, from_y) = self.point(args.from_x, args.from_y)?;
                let (to_x, to_y) = self.point(args.to_x, args.to_y)?;
                let move_ms = args.duration_ms.clamp(0.0, 5000.0) as u16;
                let drag = DragParams::straight((from_x, from_y), (to_x, to_y), button, move_ms);
                let [from, to] = [(from_x, from_y), (to_x, to_y)].map(to_point);
                let echo = json!({"requestedStart": from, "requestedEnd": to, "screenStart": origin + from, "screenEnd": origin + to});
                (TypedRequest::new::<Drag>(InWindow::new(drag, id)), echo)
            }
            "scroll" => {
                let (x, y) = self.point(number(&args.x), number(&args.y))?;
                let axes = [
                    (&args.scroll_y, Direction::Up, Direction::Down),
                    (&args.scroll_x, Direction::Left, Direction::Right),
                ];
                let steps = axes.into_iter().filter_map(|(amount, back, forward)| {
                    let amount = Some(number(amount)).filter(|amount| *amount != 0.0)?;
                    let direction = if amount < 0.0 { back } else { forward };
                    let lines = (amount.abs() / UNITS_PER_NOTCH).round().max(1.0) as u16;
                    let scroll = ScrollParams { direction, lines, x: Some(x), y: Some(y) };
                    Some(SequenceStep::new(
                        TypedRequest::new::<Scroll>(AtTarget::new(scroll, id)),
                        0,
                    ))
                });
                let steps: Vec<_> = steps.collect();
                if steps.is_empty() {
                    return Err("scroll_x and scroll_y are both 0".to_owned().into());
                }
                let at = to_point((x, y));
                let echo = json!({"requestedPoint": at, "screenPoint": origin + at, "scroll": {"scrollX": args.scroll_x, "scrollY": args.scroll_y}});
                (TypedRequest::new::<RunSequence>(SequenceParams { steps }), echo)
            }
            "press_key" => {
                let chord = ChordParams { chord: convert::chord(&args.key) };
                (TypedRequest::new::<PressKey>(InWindow::new(chord, id)), json!({"key": args.key}))
            }
            "type_text" if args.text.contains(char::is_control) => {
                let message =
                    "the text has a control character; press Return or Tab with press_key";
                return Err(message.to_owned().into());
            }
            "type_text" => {
                let text = TypeParams { text: args.text.clone(), newlines: false, tabs: false };
                (TypedRequest::new::<TypeText>(AtTarget::new(text, id)), json!({}))
            }
            "click_element" => {
                let params = ClickElementParams {
                    which,
                    clicks: ClickOptions { button, count, held: Modifiers::default() },
                };
                (TypedRequest::new::<ClickElement>(params), json!({}))
            }
            "set_value" => {
                let params = SetValueParams {
                    element: Some(element),
                    target: None,
                    window: which.window,
                    value: args.value.clone().into(),
                };
                (TypedRequest::new::<SetValue>(params), json!({}))
            }
            "perform_secondary_action" => {
                let params = SecondaryActionParams { which, action: args.action.clone() };
                (
                    TypedRequest::new::<PerformSecondaryAction>(params),
                    json!({"requestedAction": args.action}),
                )
            }
            "select_file_in_dialog" => (TypedRequest::new::<SelectFileInDialog>(file), file_echo),
            "select_folder_in_dialog" => {
                (TypedRequest::new::<SelectFolderInDialog>(file), file_echo)
            }
            "set_save_path_in_dialog" => {
                let params = SaveParams { file, overwrite: Overwrite::Ask };
                (TypedRequest::new::<SetSavePathInDialog>(params), file_echo)
            }
            other => return Err(format!("there is no tool `{other}`").into()),
        };
        Ok((
            request,
            merge_objects([echo, json!({"elementIndex": args.element_index.map(|_| element)})]),
        ))
    }

    pub(super) async fn run_input_tool(&self) -> ToolResult {
        let window = self.call_untraced::<GetWindow>(self.window_id()?.into()).await?;
        if self.args.screenshot_id.as_ref().is_some_and(|given| *given != screenshot_id(&window)) {
            let message = "that screenshot is of another window, or the window has been resized; take a new one";
            return Err(ToolError::new("stale_screenshot", message));
        }
        let (request, echo) = self.translate(&window)?;
        let reply = self.send(request).await?;
        // Of two scrolls, report the one that changed something.
        let steps = reply.output.steps.iter().flatten();
        let step = steps.max_by_key(|step| step.effect.changed == Some(true));
        let StepReport { effect, chars, .. } = step.unwrap_or(&reply.output.step);
        let dispatched = merge_objects([
            json!({"via": effect.via, "backend": reply.output.backend, "textLength": chars}),
        ]);
        let own = json!({
            "window": convert::window(&window),
            "dispatched": Some(dispatched).filter(|it| *it != json!({})),
            "focused": effect.foreground.filter(|_| self.tool == "activate_window").map(|it| it == window.id),
            "foregroundWindowId": effect.foreground,
            "verified": effect.verified,
            "dialogClosed": effect.dialog_closed,
        });
        Ok(merge_objects([common_fields(&reply, effect), own, echo]))
    }
}
