//! Numbered inputs while a compositor or its extension goes down, and after it is back.

use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use crate::common::desktop::App;
use crate::common::ledger::{Alphabet, Claim, Ledger};
use crate::common::stage::Stage;
use crate::common::until;

fn typed(news: Vec<Value>) -> String {
    news.iter().filter_map(|it| it["key"].as_str()).collect()
}

fn key_logger(stage: &Stage) -> App {
    let mut app = stage.form("gtk3", "Keys");
    app.order("tell_keys");
    app
}

/// Shift is held around each input and lifted for its text. If it stuck, capitals would arrive,
/// which count as a loss.
fn send(stage: &Stage, ledger: &mut Ledger) -> (String, Claim) {
    let input = ledger.next_input();
    stage.agent.envelope("key_down", json!({"chord": "shift"}));
    let outcome = stage.agent.envelope("type_text", json!({"text": input}));
    let claim = Claim::of(&outcome);
    (input, claim)
}

/// `strike` runs beside the typing, and `recover` brings back what it took down.
pub fn each_input_arrives_once_or_is_reported_as_failed(
    mut stage: Stage,
    strike: impl Fn(&Stage) -> Command,
    recover: impl Fn(Stage) -> Stage,
    does_app_die: bool,
    rounds: u64,
) {
    let mut ledger = Ledger::new(Alphabet("abcde"));
    let mut app = key_logger(&stage);
    for round in 0..rounds {
        stage.agent.did("key_down", json!({"chord": "shift"}));
        let mut sent = vec![send(&stage, &mut ledger)];
        let mut received = String::new();
        until("the first input", || {
            received += &typed(app.order("rest"));
            received == sent[0].0
        });
        let mut command = strike(&stage);
        let striker = std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(300 + 17 * round));
            assert!(command.output().unwrap().status.success());
        });
        until("the first failure", || {
            sent.push(send(&stage, &mut ledger));
            sent[sent.len() - 1].1 != Claim::Sent
        });
        striker.join().unwrap();
        sent.push(send(&stage, &mut ledger));
        assert_ne!(sent[sent.len() - 1].1, Claim::Sent, "there was nothing to take it");

        stage = recover(stage);
        if does_app_die {
            app.process.exit_status();
            received += &typed(app.last_words());
            // An app that dies does not read the keys that were still on their way.
            let unread = sent.iter_mut().rev().take_while(|it| !received.contains(&it.0));
            unread.filter(|it| it.1 == Claim::Sent).for_each(|it| it.1 = Claim::Doubtful);
            app = key_logger(&stage);
        }
        until("input to work again", || {
            sent.push(send(&stage, &mut ledger));
            sent[sent.len() - 1].1 == Claim::Sent
        });
        stage.agent.did("end_turn", json!({}));
        stage.agent.did("press_key", json!({"chord": "z"}));
        until("a last key, without Shift", || {
            received += &typed(app.order("rest"));
            received.ends_with('z')
        });
        sent.into_iter().for_each(|(input, claim)| ledger.record(input, claim));
        ledger.settle(&[received]).unwrap_or_else(|fault| panic!("round {round}: {fault}"));
    }
}
