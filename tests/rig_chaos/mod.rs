//! Rounds of everything at once, each with one fault. After each, the far end is checked.
//!
//! PADHELM_CHAOS_SEED picks the faults and the work, though not how the threads interleave.
//! PADHELM_CHAOS_EVENTS makes it go on until the daemon has sent that many events.
#![cfg(target_os = "linux")]

mod actors;
mod observer;
mod world;

use std::sync::atomic::Ordering::SeqCst;

use crate::common::{board, until};
use actors::{Books, Stage};
use world::{FAULTS, Fault, World};

/// SplitMix64.
pub struct Dice(u64);

impl Dice {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ mixed >> 31) as usize % limit
    }

    pub fn pause(&mut self, most_ms: usize) {
        std::thread::sleep(std::time::Duration::from_millis(self.below(most_ms) as u64));
    }
}

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().expect(name))
}

fn round(world: &mut World, books: &Books, dice: &mut Dice, fault: Fault, with_pad: bool) {
    let mut stage = Stage::of(world, books);
    stage.pad_may_lose = matches!(fault, Fault::Kill | Fault::HaltAndKill | Fault::ServerRestarts);
    std::thread::scope(|scope| {
        for actor in actors::ALL {
            let stage = &stage;
            let mut dice = Dice(dice.below(usize::MAX) as u64);
            scope.spawn(move || {
                while !stage.is_over.load(SeqCst) {
                    actor(stage, &mut dice);
                }
            });
        }
        // Agents wait this long after the last round's keys.
        std::thread::sleep(std::time::Duration::from_secs(1));
        dice.pause(400);
        stage.is_pad_typing.store(with_pad, SeqCst);
        dice.pause(100);
        let suffered =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| world.suffer(fault, dice)));
        dice.pause(400);
        stage.is_over.store(true, SeqCst);
        suffered.unwrap();
    });
}

#[test]
#[ignore = "tools/rig chaos"]
fn nothing_is_left_down_doubled_lost_or_sent_after_a_halt() {
    let seed = setting("PADHELM_CHAOS_SEED").unwrap_or(1);
    let goal = setting("PADHELM_CHAOS_EVENTS");
    let mut dice = Dice(seed);
    let mut world = World::start();
    let books = Books::new();
    let mut rounds = 0;
    let mut due = Vec::new();
    while rounds < 2 * FAULTS.len() || goal.is_some_and(|goal| world.events() < goal) {
        if due.is_empty() {
            println!("round {rounds}, {} events: {}", world.events(), world.footprint());
            due = FAULTS.to_vec();
        }
        let fault = due.swap_remove(dice.below(due.len()));
        rounds += 1;
        // Later on one process has to last, or a leak would not show.
        if matches!(fault, Fault::Kill | Fault::HaltAndKill) && rounds > 2 * FAULTS.len() {
            continue;
        }
        round(&mut world, &books, &mut dice, fault, (rounds - 1) / FAULTS.len() % 2 == 1);
        let what = format!("after {fault:?} in round {rounds} of seed {seed}");
        world.await_recovery(&what);
        until(&format!("every key to be up {what}"), || world.observer.down().is_empty());
        books.check(&world).unwrap_or_else(|fault| panic!("{what}: {fault}"));
    }
    println!(
        "round {rounds}, {} events: {}\n{}",
        world.events(),
        world.footprint(),
        books.summary()
    );
    assert!(!world.daemon().home.read("log").contains("panicked"));
}

#[test]
#[ignore = "tools/rig chaos"]
fn a_planted_doubling_is_found() {
    let mut world = World::start();
    let books = Books::new();
    world.await_recovery("at the start");
    let stage = Stage::of(&world, &books);
    stage.send_number(0, "type_text", "board".into());
    assert_eq!(books.check(&world), Ok(()));
    world.trouble_board(&[board::Fault::TypeTwice]);
    stage.send_number(0, "type_text", "board".into());
    assert!(books.check(&world).unwrap_err().contains("arrived twice"));
}

#[test]
fn each_kind_of_wrong_arrival_is_found() {
    use crate::common::ledger::{Alphabet, Claim, Claim::*, Ledger};
    let (one, two) = ("acbbbbb", "adbbbbb");
    let settle = |claims: [Claim; 2], received: &[&str]| {
        let mut ledger = Ledger::new(Alphabet("abcde"));
        for claim in claims {
            let input = ledger.next_input();
            ledger.record(input, claim);
        }
        ledger.settle(&[received.concat()]).is_ok()
    };
    assert!(settle([Sent, Sent], &[one, "xyz", two]));
    assert!(settle([Doubtful, Sent], &["acb", two]));
    assert!(settle([NotSent, Doubtful], &[]));
    assert!(!settle([Sent, Doubtful], &[one, one]));
    assert!(!settle([Doubtful, Doubtful], &[one, one]));
    assert!(!settle([Sent, Doubtful], &["accbbbbb"]));
    assert!(!settle([Sent, Doubtful], &[two]));
    assert!(!settle([Sent, Sent], &[one, "adb"]));
    assert!(!settle([Sent, NotSent], &[one, "ad"]));
}
