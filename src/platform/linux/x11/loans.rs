//! Unused keycodes, lent to symbols that the layout lacks. Pure and told the time.
//!
//! A program looks a keycode up when it reads the event, not when we send it. So a loan stands
//! for a while after its last use, or a busy program would see the next borrower's symbol.

use std::time::{Duration, Instant};

/// How long a loan stands when another symbol is waiting for the keycode.
pub const REUSE_AFTER: Duration = Duration::from_millis(200);
/// How long it stands otherwise.
pub const RETURN_AFTER: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Loans(Vec<Loan>);

struct Loan {
    code: u8,
    keysym: u32,
    used: Instant,
    down: bool,
}

impl Loans {
    pub fn lend(&mut self, code: u8, keysym: u32, now: Instant) {
        self.0.retain(|loan| loan.code != code);
        self.0.push(Loan { code, keysym, used: now, down: false });
    }

    pub fn note_use(&mut self, code: u8, down: bool, now: Instant) {
        if let Some(loan) = self.0.iter_mut().find(|loan| loan.code == code) {
            (loan.used, loan.down) = (now, down);
        }
    }

    /// Keycodes that can be lent anew, each with the moment from which it can, soonest first.
    pub fn reusable(&self) -> Vec<(u8, Instant)> {
        let idle = self.0.iter().filter(|loan| !loan.down);
        let mut reusable: Vec<_> = idle.map(|loan| (loan.code, loan.used + REUSE_AFTER)).collect();
        reusable.sort_by_key(|&(_, from)| from);
        reusable
    }

    /// Ends the loans that were last used before `cutoff`, and gives their keycodes.
    pub fn take_unused_since(&mut self, cutoff: Instant) -> Vec<u8> {
        let ended = self.0.extract_if(.., |loan| !loan.down && loan.used <= cutoff);
        ended.map(|loan| loan.code).collect()
    }

    /// Forgets loans that a new layout has written over.
    pub fn keep_standing(&mut self, symbol_of: impl Fn(u8) -> Option<u32>) {
        self.0.retain(|loan| symbol_of(loan.code) == Some(loan.keysym));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_keycode_that_is_down_is_neither_reused_nor_returned() {
        let (mut loans, now) = (Loans::default(), Instant::now());
        loans.lend(93, 1, now);
        loans.lend(97, 2, now);
        loans.note_use(93, true, now);
        assert_eq!(loans.reusable(), [(97, now + REUSE_AFTER)]);
        assert_eq!(loans.take_unused_since(now + RETURN_AFTER), [97]);
        assert!(!loans.is_empty());
    }
}
