//! Checks the desktop just before each piece of agent input, and blocks input that is not allowed.

use std::borrow::BorrowMut;
use std::time::{Duration, Instant};

use super::survey::{Seen, Survey, Which, off_limits};
use super::{Desk, Outcome};
use crate::api::Reason;
use crate::config::{DesktopConfig, Guard as Strictness};
use crate::geometry::Point;
use crate::helm::{Lookout, Touch};
use crate::keys::Key;

/// While text is typed and the focus is unchanged, the full check runs only this often.
const TEXT_LOOK_EVERY: Duration = Duration::from_millis(30);

pub struct Guard<D> {
    desk: D,
    /// The target window, as it was when the coordinates were computed.
    meant: Option<Seen>,
    has_pressed: bool,
    last_look: Option<(Instant, Option<u64>)>,
}

impl<D: BorrowMut<Desk> + Send> Guard<D> {
    pub fn anywhere(desk: D) -> Guard<D> {
        Guard { desk, meant: None, has_pressed: false, last_look: None }
    }

    pub(super) fn within(desk: D, meant: Option<Seen>) -> Guard<D> {
        Guard { meant, ..Guard::anywhere(desk) }
    }

    fn check_focus(&self, survey: &Survey) -> Outcome<()> {
        let front = survey.focused();
        match &self.meant {
            _ if front.is_some_and(|front| front.is_off_limits) => Err(off_limits()),
            Some(meant) if front.is_none_or(|front| !meant.holds(front)) => {
                let front = front.map_or("nothing".to_owned(), Seen::to_string);
                Err(Reason::NotInFront
                    .because(format!("the keys would go to {front}, not to {meant}")))
            }
            _ => Ok(()),
        }
    }

    fn check_point(&mut self, survey: &Survey, point: Point, is_press: bool) -> Outcome<()> {
        self.desk.borrow_mut().check_none_hidden()?;
        let hit = self.desk.borrow_mut().screen(|screen| screen.window_at(point))?;
        let hit = hit.and_then(|id| survey.by_id(id));
        if hit.is_some_and(|hit| hit.is_off_limits) {
            return Err(off_limits());
        }
        // A drag may end outside the window that it began in.
        let Some(meant) = self.meant.as_ref().filter(|_| is_press || !self.has_pressed) else {
            return Ok(());
        };
        if survey.choose(&Which::Number(meant.number))?.area != meant.area {
            return Err(
                Reason::Moved.because(format!("{meant} moved during the action; try again"))
            );
        } else if hit.is_none_or(|hit| !meant.holds(hit)) {
            let cover = hit.map_or("something else".to_owned(), Seen::to_string);
            return Err(Reason::Covered.because(format!("at that point, {cover} covers {meant}")));
        }
        self.has_pressed |= is_press;
        Ok(())
    }
}

impl<D: BorrowMut<Desk> + Send> Lookout for Guard<D> {
    fn may_reach_hud(&self) -> bool {
        self.meant.as_ref().is_none_or(Seen::may_show_hud)
    }

    fn allow(&mut self, touch: Touch) -> Outcome<()> {
        let desk = self.desk.borrow_mut();
        let config = desk.config();
        if let Touch::Keys(keys) = touch {
            check_chord(keys, &config, self.meant.is_some())?;
        }
        let checks_windows = self.meant.is_some() || !config.off_limits.is_empty();
        if let Touch::Text = touch {
            let focus =
                checks_windows.then(|| desk.screen(|screen| screen.focus_mark()).ok()).flatten();
            if self
                .last_look
                .is_some_and(|last| last.1 == focus && last.0.elapsed() < TEXT_LOOK_EVERY)
            {
                return Ok(());
            }
            self.last_look = Some((Instant::now(), focus));
        }
        desk.check_unlocked()?;
        if !checks_windows {
            return Ok(());
        }
        let survey = desk.survey().map_err(|cause| match self.meant {
            Some(_) => cause,
            None => Reason::OffLimits.because(format!("some apps are off limits, and {cause}")),
        })?;
        match touch {
            Touch::Keys(_) | Touch::Text => {
                // An open menu grabs the keyboard, whichever window has the focus.
                let mut menus = survey.all.iter().filter(|it| it.kind.is_popup());
                if menus.any(|menu| menu.is_off_limits) {
                    return Err(off_limits());
                } else if survey.focused().is_none() {
                    desk.check_none_hidden()?;
                }
                self.check_focus(&survey)
            }
            Touch::Move(point) => {
                desk.aim = Some(point);
                self.check_point(&survey, point, false)
            }
            Touch::Nudge => {
                desk.aim = None;
                Ok(())
            }
            Touch::Pointer => {
                let message = "this desktop keeps the pointer's place secret; give `x` and `y`";
                let point = desk.screen(|screen| screen.pointer())?.or(desk.aim);
                let point = point.ok_or_else(|| Reason::Unfit.because(message))?;
                self.check_point(&survey, point, true)
            }
        }
    }
}

impl Seen {
    /// Every title of the HUD's page contains "padhelm".
    pub(super) fn may_show_hud(&self) -> bool {
        self.title.is_empty() || self.title.contains("padhelm")
    }
}

const ON_MACOS: [&[&str]; 2] = [
    &["super+q", "super+w"],
    &[
        "super+tab",
        "super+space",
        "super+`",
        "super+h",
        "super+m",
        "super+alt+escape",
        "ctrl+left",
        "ctrl+right",
        "ctrl+up",
        "ctrl+down",
        "ctrl+f2",
        "ctrl+f3",
    ],
];
const ELSEWHERE: [&[&str]; 2] = [
    &["alt+f4", "ctrl+w", "ctrl+f4", "ctrl+q"],
    &["alt+tab", "alt+escape", "ctrl+escape", "ctrl+alt+delete", "super"],
];

/// Refuses quit and switch chords as configured, also with extra modifiers, as in Ctrl+Shift+W.
pub fn check_chord(keys: &[Key], config: &DesktopConfig, names_window: bool) -> Outcome<()> {
    let names: Vec<String> = keys.iter().map(|key| key.to_string().replace("right_", "")).collect();
    let is_pressed = |chord: &&&str| chord.split('+').all(|key| names.iter().any(|it| it == key));
    let [quitting, switching] = if std::env::consts::OS == "macos" { ON_MACOS } else { ELSEWHERE };
    let guards = [
        (
            quitting,
            config.quit_chords,
            "closes a window or an app; use the app's own button or menu",
        ),
        (switching, config.switch_chords, "leaves the window; use `activate_window`"),
    ];
    for (chords, strictness, harm) in guards {
        let applies =
            strictness == Strictness::Refuse || (strictness != Strictness::Allow && names_window);
        if let Some(chord) = chords.iter().find(is_pressed).filter(|_| applies) {
            return Err(Reason::GuardedChord.because(format!("{chord} {harm}, or ask the person")));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::keys::Chord;

    #[test]
    fn quitting_is_guarded_however_it_is_spelt_and_only_where_the_config_says() {
        let passes = |chord: &str, quit_chords, names_window| {
            let config = DesktopConfig { quit_chords, ..DesktopConfig::default() };
            check_chord(chord.parse::<Chord>().unwrap().keys(), &config, names_window).is_ok()
        };
        let usual = Strictness::default();
        for chord in ["primary+w", "Shift+Primary+W", "primary+q"] {
            assert!(!passes(chord, usual, true) && passes(chord, usual, false));
            assert!(
                !passes(chord, Strictness::Refuse, false) && passes(chord, Strictness::Allow, true)
            );
        }
        assert!(passes("primary+s", usual, true) && passes("w", usual, true));
        assert!(!passes("right_cmd+tab", Strictness::Allow, true));
    }
}
