//! Those who use the daemon, and the books that they keep of what it told them.

use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::common::mcp::Agent;
use crate::common::{report, request};
use crate::rig_chaos::Dice;
use crate::rig_chaos::observer::{Letter, Observer};
use crate::rig_chaos::world::World;

pub const CONFIG: &str =
    "[keys]\nK3 = 'p'\nK5 = 'm'\nK9 = { text = '0' }\n# saved 0\n[[layers]]\n[[layers]]\n";
pub const MARKER: Letter = Letter('m', 58);
/// One for each agent, and the last for the pad.
const LETTERS: [Letter; 4] = [Letter('a', 38), Letter('s', 39), Letter('d', 40), Letter('p', 33)];
const PAD: usize = 3;

type Actor = fn(&Stage, &mut Dice);

pub const ALL: [Actor; 8] = [agent::<0>, agent::<1>, agent::<2>, pad, hud, voice, editor, reader];

#[derive(Clone, Copy, Default)]
struct Account {
    /// Presses that were reported as sent, and those that may have been.
    confirmed: usize,
    doubtful: usize,
}

#[derive(Default)]
pub struct Books {
    accounts: Mutex<[Account; 4]>,
    /// The last edit that was acknowledged, the last that was tried, and the last save by hand.
    edits: Mutex<[usize; 3]>,
    halts: Mutex<usize>,
}

pub struct Stage<'a> {
    port: u16,
    bearer: String,
    home: PathBuf,
    agents: [Agent; 3],
    observer: Arc<Observer>,
    halt: Arc<Mutex<()>>,
    books: &'a Books,
    pub is_over: AtomicBool,
}

impl Stage<'_> {
    pub fn of<'a>(world: &World, books: &'a Books, is_over: AtomicBool) -> Stage<'a> {
        let daemon = world.daemon();
        let agents = ["one", "two", "three"].map(|name| daemon.stateless("/mcp", name));
        let observer = world.observer.clone();
        let halt = world.halt.clone();
        Stage {
            port: daemon.port,
            bearer: daemon.bearer(),
            home: daemon.home.path(""),
            agents,
            observer,
            halt,
            books,
            is_over,
        }
    }

    /// Null while there is no daemon.
    fn post(&self, path: &str, body: Value) -> Value {
        let reply =
            request(self.port, "POST", path, &[("authorization", &self.bearer)], &body.to_string());
        reply.map_or(Value::Null, |reply| reply.json())
    }
}

/// The pad is unplugged afterwards, whatever it holds. Whether the reports were taken.
pub fn play(fifo: &Path, reports: &[[u8; 12]]) -> bool {
    let open = std::fs::File::options()
        .write(true)
        .custom_flags(rustix::fs::OFlags::NONBLOCK.bits() as i32)
        .open(fifo);
    let line = |mut fifo: &std::fs::File, bytes| {
        fifo.write_all(format!("{}\n", json!({"bytes": bytes})).as_bytes())
    };
    open.and_then(|fifo| reports.iter().try_for_each(|bytes| line(&fifo, bytes))).is_ok()
}

fn agent<const WHICH: usize>(stage: &Stage, dice: &mut Dice) {
    let agent = &stage.agents[WHICH];
    let letter = LETTERS[WHICH];
    let (operation, mut params, count) = match dice.below(4) {
        0 => ("type_text", json!({"text": letter.0.to_string().repeat(5)}), 5),
        1 => ("hold_key", json!({"chord": letter.0, "duration_ms": 30}), 1),
        2 => ("key_down", json!({"chord": letter.0}), 1),
        _ => ("press_key", json!({"chord": letter.0}), 1),
    };
    params["backend"] = [json!("board"), json!("software"), Value::Null][dice.below(3)].clone();
    let server = stage.observer.generation();
    let before = stage.observer.presses(letter);
    let outcome = agent.try_act(operation, params).unwrap_or_default();
    let arrived = stage.observer.presses(letter) - before;
    let is_witnessed = outcome["data"]["backend"] == "board"
        || (server.is_some() && server == stage.observer.generation());
    if outcome["success"] == true && is_witnessed {
        assert!(
            arrived >= count,
            "{operation} reported {outcome}, and {arrived} of {count} arrived"
        );
        stage.books.accounts.lock()[WHICH].confirmed += count;
    } else if !outcome["error"]["message"]
        .as_str()
        .is_some_and(|it| it.contains("Nothing was sent"))
    {
        stage.books.accounts.lock()[WHICH].doubtful += count;
    }
    agent.try_act("end_turn", json!({}));
    dice.pause(30);
}

fn pad(stage: &Stage, dice: &mut Dice) {
    let ticks = (0..dice.below(400)).map(|tick| report(&[], 1 + tick as u8 % 2));
    let presses = [report(&[3], 0), report(&[], 0), report(&[3], 0)];
    stage.books.accounts.lock()[PAD].doubtful += 2;
    play(&stage.home.join("pad"), &ticks.chain(presses).collect::<Vec<_>>());
    dice.pause(80);
}

fn hud(stage: &Stage, dice: &mut Dice) {
    dice.pause(600);
    let _halted = stage.halt.lock();
    let halt = stage.post("/ops/halt_agents", json!({}));
    if halt["data"] == json!({"halted": true}) {
        let presses = || LETTERS[..PAD].iter().map(|&it| stage.observer.presses(it)).sum::<usize>();
        let before = presses();
        dice.pause(100);
        assert_eq!(presses(), before, "input came after a halt");
        *stage.books.halts.lock() += 1;
    }
    stage.post("/ops/resume_agents", json!({}));
}

fn voice(stage: &Stage, dice: &mut Dice) {
    stage.post(
        "/voice-command",
        json!({"text": (["next layer", "reset the wheel"][dice.below(2)])}),
    );
    dice.pause(200);
}

/// Edits through the daemon, and saves as an editor does: now and then with a mistake first.
fn editor(stage: &Stage, dice: &mut Dice) {
    let mut edits = stage.books.edits.lock();
    let [acknowledged, tried, saved] = &mut *edits;
    *tried += 1;
    let edit = stage
        .post("/ops/set_key_binding", json!({"key": "K9", "action": {"text": tried.to_string()}}));
    if edit["success"] == true {
        *acknowledged = *tried;
    }
    let file = stage.home.join("config.toml");
    let scratch = stage.home.join("config.new");
    let text = std::fs::read_to_string(&file).unwrap();
    let mark = |number| format!("# saved {number}\n");
    assert!(text.contains(&mark(*saved)), "save {saved} is lost:\n{text}");
    let text = text.replace(&mark(*saved), &mark(*saved + 1));
    for version in [format!("{text}["), text].iter().skip(dice.below(2)) {
        std::fs::write(&scratch, version).and_then(|()| std::fs::rename(&scratch, &file)).unwrap();
        dice.pause(100);
    }
    *saved += 1;
}

fn reader(stage: &Stage, dice: &mut Dice) {
    stage.post("/ops/get_window_state", json!({"window": "Form", "fresh": dice.below(2) == 0}));
    stage.post("/ops/take_screenshot", json!({"region": [0, 0, 200, 200]}));
    dice.pause(200);
}

impl Books {
    pub fn check(&self, world: &World, what: &str) {
        for (letter, Account { confirmed, doubtful }) in
            LETTERS.into_iter().zip(*self.accounts.lock())
        {
            let arrived = world.observer.presses(letter);
            let bounds = confirmed..=confirmed + doubtful;
            assert!(
                bounds.contains(&arrived),
                "{what}, `{}` arrived {arrived} times, not {bounds:?}",
                letter.0
            );
        }
        // The next round starts from what did arrive, so that old doubts hide no new fault.
        for (letter, account) in LETTERS.into_iter().zip(&mut *self.accounts.lock()) {
            *account = Account { confirmed: world.observer.presses(letter), doubtful: 0 };
        }
        let [acknowledged, tried, _] = *self.edits.lock();
        let config: toml::Table = world.daemon().home.read("config.toml").parse().unwrap();
        let kept: usize = config["keys"]["K9"]["text"].as_str().unwrap().parse().unwrap();
        assert!((acknowledged..=tried).contains(&kept), "{what}, edit {acknowledged} is lost");
    }

    pub fn summary(&self) -> String {
        let presses = self.accounts.lock().map(|account| account.confirmed);
        let halts = *self.halts.lock();
        let edits = self.edits.lock()[0];
        assert!(
            presses.iter().all(|&count| count > 0) && halts > 0 && edits > 0,
            "an actor never got through"
        );
        format!("presses by three agents and the pad: {presses:?}; {halts} halts; {edits} edits")
    }
}
