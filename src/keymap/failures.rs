//! Suspends a binding that keeps failing.

use std::collections::HashMap;

use super::{Control, KeyAction};

#[derive(Default)]
pub struct FailureTracker(HashMap<(Control, KeyAction), FailureStreak>);

struct FailureStreak {
    length: u32,
    reason: String,
}

impl FailureTracker {
    /// Failures in a row that suspend a binding.
    pub const LIMIT: u32 = 3;

    pub fn handle_success(&mut self, control: &Control, action: &KeyAction) {
        self.0.remove(&(control.clone(), action.clone()));
    }

    /// True if this failure is the one that suspends the binding.
    pub fn handle_failure(&mut self, control: &Control, action: &KeyAction, reason: &str) -> bool {
        let entry = self.0.entry((control.clone(), action.clone()));
        let streak = entry.or_insert(FailureStreak { length: 0, reason: String::new() });
        *streak = FailureStreak { length: streak.length + 1, reason: reason.to_owned() };
        streak.length == Self::LIMIT
    }

    /// Why the binding is suspended, if it is.
    pub fn suspension(&self, control: &Control, action: &KeyAction) -> Option<&str> {
        let streak = self.0.get(&(control.clone(), action.clone()))?;
        (streak.length >= Self::LIMIT).then_some(&streak.reason)
    }

    pub fn clear(&mut self, filter: impl Fn(&Control) -> bool) {
        self.0.retain(|(control, _), _| !filter(control));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_unbroken_streak_suspends() {
        let mut failures = FailureTracker::default();
        let action = KeyAction::Text("x".into());
        let fail = |failures: &mut FailureTracker| {
            failures.handle_failure(&Control::first_wheel(), &action, "no")
        };
        assert_eq!([fail(&mut failures), fail(&mut failures)], [false, false]);
        failures.handle_success(&Control::first_wheel(), &action);
        assert_eq!([(); 4].map(|()| fail(&mut failures)), [false, false, true, false]);
        assert_eq!(failures.suspension(&Control::first_wheel(), &action), Some("no"));
        assert_eq!(failures.suspension(&Control::Key("K1".into()), &action), None);
    }
}
