//! Those who use the daemon, and the books that they keep of what it told them.

use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::common::ledger::{Alphabet, Claim, Ledger};
use crate::common::mcp::Agent;
use crate::common::{Process, binary, report, request};
use crate::rig_chaos::Dice;
use crate::rig_chaos::observer::Observer;
use crate::rig_chaos::world::World;

pub const CONFIG: &str = "[voice]\nrecorder = ['recorder']\nwhisper = { model = '~/sound', command = ['transcriber'] }\n\
    [keys]\nK1 = 'p'\nK2 = 'q'\nK3 = 'r'\nK4 = 's'\nK5 = 't'\nK6 = 'z'\nK9 = { text = '0' }\n\
    # saved 0\n[[layers]]\n[[layers]]\n";
/// A key of the pad, and the letter that it types.
pub const MARKER: (u8, &str) = (6, "z");
/// One for each agent, and the last for the pad's first five keys.
const ALPHABETS: [Alphabet; 4] =
    [Alphabet("abcde"), Alphabet("fghij"), Alphabet("klmno"), Alphabet("pqrst")];
const PAD: usize = 3;

type Actor = fn(&Stage, &mut Dice);

pub const ALL: [Actor; 9] =
    [agent::<0>, agent::<1>, agent::<2>, pad, hud, voice, editor, reader, coding_session];

pub struct Books {
    ledgers: [Mutex<Ledger>; 4],
    /// The last edit that was acknowledged, the last that was tried, and the last save by hand.
    edits: Mutex<[usize; 3]>,
    halts: Mutex<usize>,
    /// How many requests were made, and how many of them allowed.
    requests: Mutex<[usize; 2]>,
}

pub struct Stage<'a> {
    port: u16,
    bearer: String,
    home: PathBuf,
    agents: [Agent; 3],
    observer: Arc<Observer>,
    halt: Arc<Mutex<()>>,
    books: &'a Books,
    /// Nothing tells the pad whether a report got through, so only the round's fault excuses a loss.
    pub pad_may_lose: bool,
    /// Agents wait for a pause in the pad's keys, so it has to rest for them to get through.
    pub is_pad_typing: AtomicBool,
    pub is_over: AtomicBool,
}

impl Stage<'_> {
    pub fn of<'a>(world: &World, books: &'a Books) -> Stage<'a> {
        let daemon = world.daemon();
        Stage {
            port: daemon.port,
            bearer: daemon.bearer(),
            home: daemon.home.path(""),
            agents: ["one", "two", "three"].map(|name| daemon.stateless("/mcp", name)),
            observer: world.observer.clone(),
            halt: world.halt.clone(),
            books,
            pad_may_lose: false,
            is_pad_typing: AtomicBool::new(false),
            is_over: AtomicBool::new(false),
        }
    }

    /// Null while there is no daemon.
    fn post(&self, path: &str, body: Value) -> Value {
        let reply =
            request(self.port, "POST", path, &[("authorization", &self.bearer)], &body.to_string());
        reply.map_or(Value::Null, |reply| reply.json())
    }

    /// Sends the agent's next number through `backend`, in the way that `operation` names.
    pub fn send_number(&self, which: usize, operation: &str, backend: Value) {
        let ledger = &self.books.ledgers[which];
        let input = ledger.lock().next_input();
        let steps = input.chars().flat_map(|letter| match operation {
            "hold_key" => vec![json!({"operation": operation, "chord": letter, "duration_ms": 10})],
            // The last key is left down, for the end of the turn to release.
            "key_down" => vec![
                json!({"operation": "key_up", "chord": letter}),
                json!({"operation": operation, "chord": letter}),
            ],
            _ => vec![json!({"operation": operation, "chord": letter})],
        });
        let (operation, params) = match operation {
            "type_text" => (operation, json!({"text": input, "backend": backend})),
            _ => ("run_sequence", json!({"steps": Vec::from_iter(steps), "backend": backend})),
        };
        let server = self.observer.generation();
        let outcome = self.agents[which].try_act(operation, params).unwrap_or_default();
        assert!(!outcome["error"]["code"].to_string().contains("VALIDATION"), "{outcome}");
        let is_witnessed = outcome["data"]["backend"] == "board"
            || (server.is_some() && server == self.observer.generation());
        let claim = match Claim::of(&outcome) {
            Claim::Sent if !is_witnessed => Claim::Doubtful,
            claim => claim,
        };
        ledger.lock().record(input, claim);
        self.agents[which].try_act("end_turn", json!({}));
    }
}

/// The pad is unplugged afterwards, whatever it holds. Whether the reports were taken: a pipe takes
/// a short write whole or not at all.
pub fn play(fifo: &Path, reports: &[[u8; 12]]) -> bool {
    let open = std::fs::File::options()
        .write(true)
        .custom_flags(rustix::fs::OFlags::NONBLOCK.bits() as i32)
        .open(fifo);
    let lines =
        String::from_iter(reports.iter().map(|bytes| format!("{}\n", json!({"bytes": bytes}))));
    open.and_then(|mut fifo| fifo.write_all(lines.as_bytes())).is_ok()
}

fn agent<const WHICH: usize>(stage: &Stage, dice: &mut Dice) {
    let operation = ["type_text", "hold_key", "key_down", "press_key"][dice.below(4)];
    let backend = [json!("board"), json!("software"), Value::Null][dice.below(3)].clone();
    stage.send_number(WHICH, operation, backend);
    dice.pause(30);
}

fn pad(stage: &Stage, dice: &mut Dice) {
    let fifo = stage.home.join("pad");
    let ticks = Vec::from_iter((0..dice.below(80)).map(|tick| report(&[], 1 + tick as u8 % 2)));
    (0..5).for_each(|_| _ = play(&fifo, &ticks));
    dice.pause(80);
    if !stage.is_pad_typing.load(SeqCst) {
        return;
    }
    let ledger = &stage.books.ledgers[PAD];
    let input = ledger.lock().next_input();
    let key = |letter| ALPHABETS[PAD].0.find(letter).unwrap() as u8 + 1;
    let presses = input.chars().flat_map(|letter| [report(&[], 0), report(&[key(letter)], 0)]);
    let claim = match play(&fifo, &Vec::from_iter(presses)) {
        false => Claim::NotSent,
        true if stage.pad_may_lose => Claim::Doubtful,
        true => Claim::Sent,
    };
    ledger.lock().record(input, claim);
}

fn hud(stage: &Stage, dice: &mut Dice) {
    for _ in 0..10 {
        if !stage.is_over.load(SeqCst) {
            dice.pause(200);
        }
    }
    let _halted = stage.halt.lock();
    let halt = stage.post("/ops/halt_agents", json!({}));
    if halt["data"] == json!({"halted": true}) {
        let presses =
            || ALPHABETS[..PAD].iter().map(|it| stage.observer.presses(it.0)).sum::<usize>();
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
    let text = std::fs::read_to_string(&file).unwrap();
    let mark = |number| format!("# saved {number}\n");
    assert!(text.contains(&mark(*saved)), "save {saved} is lost:\n{text}");
    let text = text.replace(&mark(*saved), &mark(*saved + 1));
    let versions = [("config.bad", format!("{text}[")), ("config.new", text)];
    // On a full disk the editor saves neither.
    if versions.iter().all(|(name, text)| std::fs::write(stage.home.join(name), text).is_ok()) {
        for (name, _) in &versions[dice.below(2)..] {
            std::fs::rename(stage.home.join(name), &file).unwrap();
            dice.pause(100);
        }
        *saved += 1;
    }
    dice.pause(20);
}

fn reader(stage: &Stage, dice: &mut Dice) {
    stage.post("/ops/get_window_state", json!({"window": "Form", "fresh": dice.below(2) == 0}));
    stage.post("/ops/take_screenshot", json!({"region": [0, 0, 200, 200]}));
    dice.pause(200);
}

/// Asks for a permission, which is approved twice and denied at the same moment. Now and then its
/// hook is killed first.
fn coding_session(stage: &Stage, dice: &mut Dice) {
    let mut requests = stage.books.requests.lock();
    let [asked, allowed] = &mut *requests;
    *asked += 1;
    let command = format!("echo {asked}");
    let input = json!({
        "session_id": "shop", "cwd": "/work/shop", "hook_event_name": "PermissionRequest",
        "tool_name": "Bash", "tool_input": {"command": command},
    });
    let mut hook = Command::new(binary());
    hook.args(["hook", "claude"])
        .env_clear()
        .env("PADHELM_HOME", &stage.home)
        .env("HOME", &stage.home);
    let mut hook = Process(hook.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    hook.0.stdin.take().unwrap().write_all(input.to_string().as_bytes()).unwrap();
    let shown = crate::common::eventually("the request", || {
        let shown = stage.post("/ops/get_status", json!({}))["data"]["approval"]["pending"].take();
        (shown["content"][0] == command || hook.0.try_wait().unwrap().is_some()).then_some(shown)
    });
    let is_killed = dice.below(3) == 0 && hook.0.kill().is_ok();
    let id = json!({"id": shown["id"].as_str().filter(|_| shown["content"][0] == command).unwrap_or("none")});
    let answers = std::thread::scope(|scope| {
        let answer = |path| {
            scope.spawn({
                let id = id.clone();
                move || stage.post(path, id)["success"].as_bool()
            })
        };
        ["/ops/approve_request", "/ops/deny_request", "/ops/approve_request"]
            .map(answer)
            .map(|it| it.join().unwrap())
    });
    assert!(
        answers.iter().filter(|it| **it == Some(true)).count() <= 1,
        "`{command}` was answered twice"
    );
    hook.exit_status();
    let mut output = String::new();
    hook.0.stdout.take().unwrap().read_to_string(&mut output).unwrap();
    let may_be_approved = answers[0] != Some(false) || answers[2] != Some(false);
    let is_allowed = output.contains("\"allow\"");
    assert!(
        output.lines().count() <= 1 && (may_be_approved || !is_allowed),
        "{answers:?}: {output}"
    );
    let is_answered = answers.contains(&Some(true));
    assert!(
        !is_answered || !output.is_empty() || is_killed || stage.pad_may_lose,
        "the answer to `{command}` is lost"
    );
    *allowed += usize::from(is_allowed);
    dice.pause(300);
}

impl Books {
    pub fn new() -> Books {
        let ledgers = ALPHABETS.map(|it| Mutex::new(Ledger::new(it)));
        Books {
            ledgers,
            edits: Mutex::default(),
            halts: Mutex::default(),
            requests: Mutex::default(),
        }
    }

    pub fn check(&self, world: &World) -> Result<(), String> {
        let received = world.observer.take_received();
        self.ledgers.iter().try_for_each(|ledger| ledger.lock().settle(&received))?;
        let [acknowledged, tried, _] = *self.edits.lock();
        let config: toml::Table = world.daemon().home.read("config.toml").parse().unwrap();
        let kept: usize = config["keys"]["K9"]["text"].as_str().unwrap().parse().unwrap();
        (acknowledged..=tried)
            .contains(&kept)
            .then_some(())
            .ok_or(format!("edit {acknowledged} is lost"))
    }

    pub fn summary(&self) -> String {
        let inputs = self.ledgers.each_ref().map(|ledger| ledger.lock().arrived);
        let halts = *self.halts.lock();
        let edits = self.edits.lock()[0];
        let [asked, allowed] = *self.requests.lock();
        assert!(
            inputs.iter().all(|&it| it >= 3) && ![halts, edits, allowed].contains(&0),
            "an actor hardly got through: {inputs:?}"
        );
        format!(
            "inputs of three agents and the pad: {inputs:?}; {halts} halts; {edits} edits; {asked} requests"
        )
    }
}
