//! Tracks who holds each key down. No I/O.

use super::action::KeyOrButton;
use crate::keymap::Control;
use crate::platform::{InputCode, Stroke};

#[derive(Clone, Debug, PartialEq)]
pub enum HoldOwner {
    Pad(Control),
    /// The agent whose turn it is, with the key or button that it holds (`None` for a tap).
    Agent(Option<KeyOrButton>),
}

impl HoldOwner {
    pub fn is_agent(&self) -> bool {
        matches!(self, HoldOwner::Agent(_))
    }
}

/// In the order they went down.
#[derive(Clone, Default)]
pub struct Holds(Vec<(HoldOwner, InputCode)>);

pub type SuspendedHolds = Vec<(HoldOwner, InputCode)>;

impl Holds {
    fn is_down(&self, code: InputCode) -> bool {
        self.0.iter().any(|&(_, held)| held == code)
    }

    pub fn press(&mut self, owner: &HoldOwner, codes: &[InputCode]) -> Vec<Stroke> {
        let mut strokes = Vec::new();
        for &code in codes {
            if self.0.contains(&(owner.clone(), code)) {
                continue;
            }
            match (self.is_down(code), matches!(code, InputCode::Modifier(_))) {
                (true, true) => {}
                // An ordinary key has to come up before a second press can count.
                (true, false) => strokes.extend([(code, false), (code, true)]),
                (false, _) => strokes.push((code, true)),
            }
            self.0.push((owner.clone(), code));
        }
        strokes
    }

    /// Ends the chosen owners' holds. A key is released when its last hold ends.
    pub fn release(&mut self, filter: impl Fn(&HoldOwner) -> bool) -> Vec<Stroke> {
        let mut strokes = Vec::new();
        while let Some(last) = self.0.iter().rposition(|(owner, _)| filter(owner)) {
            let (_, code) = self.0.remove(last);
            if !self.is_down(code) {
                strokes.push((code, false));
            }
        }
        strokes
    }

    pub fn suspend_modifiers(&mut self) -> (SuspendedHolds, Vec<Stroke>) {
        let lifted: SuspendedHolds =
            self.0.extract_if(.., |hold| matches!(hold.1, InputCode::Modifier(_))).collect();
        let strokes = Holds(lifted.clone()).release(|_| true);
        (lifted, strokes)
    }

    /// The agent's holds that use one of the chosen codes.
    pub fn agent_holds(&self, filter: impl Fn(InputCode) -> bool) -> Vec<KeyOrButton> {
        let input = |hold: &(HoldOwner, InputCode)| match *hold {
            (HoldOwner::Agent(input), code) if filter(code) => input,
            _ => None,
        };
        self.0.iter().filter_map(input).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::prelude::*;

    use super::*;

    const SHIFT: InputCode = InputCode::Modifier(0);
    const A: InputCode = InputCode::Key(2);

    fn key(number: u8) -> HoldOwner {
        HoldOwner::Pad(Control::Key(format!("K{number}")))
    }

    #[test]
    fn a_shared_modifier_stays_down_for_its_other_holder() {
        let mut holds = Holds::default();
        assert_eq!(holds.press(&key(1), &[SHIFT]), [(SHIFT, true)]);
        assert_eq!(holds.press(&key(2), &[SHIFT, A]), [(A, true)]);
        assert_eq!(holds.release(|owner| *owner == key(1)), []);
        assert_eq!(holds.release(|owner| *owner == key(2)), [(A, false), (SHIFT, false)]);
    }

    proptest! {
            #![proptest_config(crate::testing::seeded_config())]

            #[test]
            fn strokes_alternate_and_nothing_stays_down(
                steps in prop::collection::vec((0..3u8, prop::collection::btree_set(0..4u16, 0..4)), 0..30),
            ) {
    let mut holds = Holds::default();
    let mut strokes = Vec::new();
                for (owner, ids) in steps {
                    let codes: Vec<InputCode> = ids.into_iter().map(|id| if id < 2 { InputCode::Modifier(id) } else { InputCode::Key(id) }).collect();
                    strokes.extend(match codes.is_empty() {
                        true => holds.release(|each| *each == key(owner)),
                        false => holds.press(&key(owner), &codes),
                    });
                }
                strokes.extend(holds.release(|_| true));
                let mut down = HashSet::new();
                for (code, is_down) in strokes {
                    let changed = if is_down { down.insert(code) } else { down.remove(&code) };
                    prop_assert!(changed);
                }
                prop_assert!(down.is_empty());
            }
        }
}
