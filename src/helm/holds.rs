//! Tracks who holds each key down. No I/O.

use super::action::Grip;
use crate::keymap::Control;
use crate::platform::{Code, Stroke};

#[derive(Clone, Debug, PartialEq)]
pub enum Owner {
    Pad(Control),
    /// The agent that has the helm, with what it holds, or `None` for a tap.
    Agent(Option<Grip>),
}

impl Owner {
    pub fn is_agent(&self) -> bool {
        matches!(self, Owner::Agent(_))
    }
}

/// In the order they went down.
#[derive(Clone, Default)]
pub struct Holds(Vec<(Owner, Code)>);

pub type Lifted = Vec<(Owner, Code)>;

impl Holds {
    fn is_down(&self, code: Code) -> bool {
        self.0.iter().any(|&(_, held)| held == code)
    }

    pub fn press(&mut self, owner: &Owner, codes: &[Code]) -> Vec<Stroke> {
        let mut strokes = Vec::new();
        for &code in codes {
            if self.0.contains(&(owner.clone(), code)) {
                continue;
            }
            match (self.is_down(code), matches!(code, Code::Modifier(_))) {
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
    pub fn release(&mut self, chosen: impl Fn(&Owner) -> bool) -> Vec<Stroke> {
        let mut strokes = Vec::new();
        while let Some(last) = self.0.iter().rposition(|(owner, _)| chosen(owner)) {
            let (_, code) = self.0.remove(last);
            if !self.is_down(code) {
                strokes.push((code, false));
            }
        }
        strokes
    }

    pub fn lift_modifiers(&mut self) -> (Lifted, Vec<Stroke>) {
        let lifted: Lifted =
            self.0.extract_if(.., |hold| matches!(hold.1, Code::Modifier(_))).collect();
        let strokes = Holds(lifted.clone()).release(|_| true);
        (lifted, strokes)
    }

    /// The agent's holds that use one of the chosen codes.
    pub fn grips(&self, chosen: impl Fn(Code) -> bool) -> Vec<Grip> {
        let grip = |hold: &(Owner, Code)| match *hold {
            (Owner::Agent(grip), code) if chosen(code) => grip,
            _ => None,
        };
        self.0.iter().filter_map(grip).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::prelude::*;

    use super::*;

    const SHIFT: Code = Code::Modifier(0);
    const A: Code = Code::Key(2);

    fn key(number: u8) -> Owner {
        Owner::Pad(Control::Key(format!("K{number}")))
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
            #![proptest_config(crate::testing::seeded())]

            #[test]
            fn strokes_alternate_and_nothing_stays_down(
                steps in prop::collection::vec((0..3u8, prop::collection::btree_set(0..4u16, 0..4)), 0..30),
            ) {
    let mut holds = Holds::default();
    let mut strokes = Vec::new();
                for (owner, ids) in steps {
                    let codes: Vec<Code> = ids.into_iter().map(|id| if id < 2 { Code::Modifier(id) } else { Code::Key(id) }).collect();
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
