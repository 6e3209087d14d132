//! Handles a report in this order: events, the prompt keys, the halt key, then the keymap.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::halt_key::HaltKeyOutcome;
use super::pad::{LatestReport, PadChange, PadSurface};
use super::prompt_keys::PromptKeyOutcome;
use super::{EngineCore, EngineMessage};
use crate::api::{ApprovalVerdict, WheelValue};
use crate::events::now_ms;
use crate::keymap::{Turn, WHEEL};
use crate::keypad::{KeyMask, Profile, Tick};

/// A page that dies with a key down sends no release.
const SCREEN_HOLD_LIMIT: Duration = Duration::from_secs(30);

impl EngineCore {
    pub(super) fn handle_model(&mut self, pad: usize, profile: &Arc<Profile>, now: Instant) {
        if self.pads[pad].profile != *profile {
            self.release_keys(pad, PadSurface::Screen, now);
            self.release_keys(pad, PadSurface::Keyboard, now);
            self.pads[pad].profile = profile.clone();
        }
    }

    /// Each tick is a separate event; key changes go with the first.
    pub(super) fn handle_report(
        &mut self,
        pad: usize,
        held: KeyMask,
        ticks: &[Tick],
        raw: &[u8],
        now: Instant,
    ) {
        for tick in ticks.iter().copied().map(Some).chain(ticks.is_empty().then_some(None)) {
            let change = self.pads[pad].update(PadSurface::Device, held, tick, Some(raw));
            self.handle_change(pad, change, Some(PadSurface::Device), now);
        }
        let turn = ticks.first().map(|tick| tick.1);
        self.pads[pad].latest_report =
            Some(LatestReport { ts: now_ms(), held, turn, bytes: raw.to_vec() });
    }

    pub(super) fn release_keys(&mut self, pad: usize, surface: PadSurface, now: Instant) {
        let change = self.pads[pad].update(surface, 0, None, None);
        self.handle_change(pad, change, None, now);
    }

    pub fn release_all_keys(&mut self, surface: PadSurface, now: Instant) {
        (0..self.pads.len()).for_each(|pad| self.release_keys(pad, surface, now));
    }

    pub fn set_key(
        &mut self,
        surface: PadSurface,
        pad: usize,
        key: KeyMask,
        down: bool,
        now: Instant,
    ) {
        let others = self.pads[pad].held_on(surface) & !key;
        let change =
            self.pads[pad].update(surface, if down { others | key } else { others }, None, None);
        if matches!(surface, PadSurface::Screen) {
            let is_any_down = self.pads.iter().any(|pad| pad.held_on(surface) != 0);
            self.screen_release_due = is_any_down.then_some(now + SCREEN_HOLD_LIMIT);
            _ = self.messages.send(EngineMessage::NewDeadline);
        }
        self.handle_change(pad, change, Some(surface), now);
    }

    pub fn turn_wheel(&mut self, surface: PadSurface, pad: usize, tick: Tick, now: Instant) {
        let held = self.pads[pad].held_on(surface);
        let change = self.pads[pad].update(surface, held, Some(tick), None);
        self.handle_change(pad, change, Some(surface), now);
    }

    /// Whether using this key or wheel now may act on the window that has the focus.
    pub fn sends_input(&self, control: &str) -> bool {
        let helm = self.helm.state();
        let prompt = self.prompts.visible();
        let is_it = |name: &str| name.eq_ignore_ascii_case(control);
        if (is_it(&helm.halt_key) && (helm.armed || helm.halted))
            || prompt.is_some_and(|it| it.prompt.keys().into_iter().any(is_it))
            || (is_it(WHEEL) && self.prompts.can_step())
        {
            return false;
        }
        self.machine.resolver().may_send_input(control)
    }

    /// A `surface` of `None` means that the keys were lost, not released by the person.
    fn handle_change(
        &mut self,
        pad: usize,
        change: PadChange,
        surface: Option<PadSurface>,
        real: Instant,
    ) {
        let now = self.clock.read(real);
        if change.released() != 0 {
            let told = change.clone();
            self.events.publish_with(|| told.into_release_event());
            for key in &self.pads[pad].control_names(change.released()) {
                if let Some(id) = self.prompt_keys.handle_release(key, now) {
                    _ = self.messages.send(EngineMessage::Answer(
                        id,
                        ApprovalVerdict::Passed,
                        None,
                    ));
                }
                self.halt_key.handle_release(key);
                self.machine.handle_release(key, surface.is_none(), now);
            }
            self.apply(now);
        }
        if let Some(surface) = surface.filter(|_| change.pressed() != 0 || change.turned.is_some())
        {
            self.handle_press_and_turn(pad, change, surface, real, now);
        }
        self.events.seed(self.pads[pad].held_event());
    }

    fn handle_press_and_turn(
        &mut self,
        pad: usize,
        change: PadChange,
        surface: PadSurface,
        real: Instant,
        now: Instant,
    ) {
        let tracker = &self.pads[pad];
        let mut keys = tracker.control_names(change.pressed());
        let turned =
            change.turned.as_ref().map(|(wheel, turn)| (tracker.spec.qualify(wheel), *turn));
        self.last_pad.clone_from(&tracker.spec.name);
        self.events.publish_with(|| change.into_press_event());
        if let Some((wheel, turn)) =
            turned.filter(|it| !self.step_requests(it) && !self.offer_to_picker(&it.0, surface))
        {
            if wheel == WHEEL {
                let step = if turn == Turn::Cw { 1.0 } else { -1.0 };
                self.wheel_bindings.set_wheel_value(
                    WheelValue(self.wheel_bindings.wheel_value().0 + step),
                    surface.name(),
                );
            }
            self.machine.handle_tick(&wheel, turn, now);
            self.apply(now);
        }
        if !keys.is_empty() {
            keys.retain(|key| {
                !(self.handle_prompt_key(key, real, now) || self.handle_halt_key(key, now))
            });
            keys.retain(|key| !self.offer_to_picker(key, surface));
            self.machine.handle_presses(&keys, now);
            self.apply(now);
        }
    }

    /// Returns whether the tick was used to pick among several waiting requests.
    fn step_requests(&self, (wheel, turn): &(String, Turn)) -> bool {
        wheel == WHEEL && !self.is_locked() && self.prompts.step(*turn == Turn::Ccw)
    }

    fn offer_to_picker(&mut self, control: &str, surface: PadSurface) -> bool {
        let picker = self.picker.take_if(|_| matches!(surface, PadSurface::Device));
        picker.is_some_and(|picker| picker.send(control.to_owned()).is_ok())
    }

    /// On a locked screen the key halts but does not resume, since anyone could be pressing it.
    fn handle_halt_key(&mut self, key: &str, now: Instant) -> bool {
        let helm = self.helm.state();
        let has_ended_macro = key == helm.halt_key && self.machine.end_macros();
        if key == helm.halt_key && helm.halted && self.is_locked() {
            return true;
        }
        match self.halt_key.handle_press(key, &helm, now) {
            HaltKeyOutcome::Other => return has_ended_macro,
            HaltKeyOutcome::Halt => self.helm.halt(),
            HaltKeyOutcome::MayResume => _ = self.messages.send(EngineMessage::NewDeadline),
        }
        true
    }

    pub fn is_locked(&self) -> bool {
        self.machine.resolver().foreground.is_locked
    }

    fn handle_prompt_key(&mut self, key: &str, real: Instant, now: Instant) -> bool {
        let helm = self.helm.state();
        // A quick second press halts, or an agent could occupy the halt key with endless prompts.
        let means_halt = key == helm.halt_key && self.halt_key.record_press(now) && helm.armed;
        let shown = self.prompts.visible().filter(|_| !self.is_locked() && !means_halt);
        // Desktop agents go on under a coding session's prompt, so the key must still stop them.
        if key == helm.halt_key
            && helm.armed
            && helm.holder.is_some()
            && shown.as_ref().is_some_and(|it| it.prompt.is_from_coding_session())
        {
            self.helm.halt();
        }
        let shown = shown
            .as_ref()
            .map(|it| (&it.prompt, real.saturating_duration_since(it.since), it.is_replacement));
        let note = match self.prompt_keys.handle_press(key, shown, now) {
            PromptKeyOutcome::Ignored => return false,
            PromptKeyOutcome::Consumed => EngineMessage::NewDeadline,
            PromptKeyOutcome::Answer(id, verdict, choice) => {
                EngineMessage::Answer(id, verdict, choice)
            }
        };
        _ = self.messages.send(note);
        true
    }
}
