//! The daemon with all that surrounds it, and what can go wrong there.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use rustix::process::Signal;
use serde_json::json;

use crate::common::board::{self, Board, Model};
use crate::common::bridge::Bridge;
use crate::common::desktop::{App, Session};
use crate::common::x11::Display;
use crate::common::{Daemon, Home, report, until};
use crate::rig_chaos::Dice;
use crate::rig_chaos::actors::{CONFIG, MARKER, play};
use crate::rig_chaos::observer::Observer;

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Unplug,
    UnplugInMidCommand,
    LateReply,
    NoiseAndErrors,
    ClientVanishes,
    ServerRestarts,
    BusRestarts,
    Kill,
    HaltAndKill,
}

use Fault::*;
pub const FAULTS: [Fault; 9] = [
    Unplug,
    UnplugInMidCommand,
    LateReply,
    NoiseAndErrors,
    ClientVanishes,
    ServerRestarts,
    BusRestarts,
    Kill,
    HaltAndKill,
];

pub struct World {
    daemon: Option<Daemon>,
    board: Option<Board>,
    form: Option<App>,
    session: Session,
    pub observer: Arc<Observer>,
    /// Held by whoever has halted the agents, so that nobody else resumes them.
    pub halt: Arc<parking_lot::Mutex<()>>,
    events: Arc<AtomicU64>,
}

impl World {
    pub fn start() -> World {
        let observer = Default::default();
        let halt = Default::default();
        let events = Default::default();
        let mut world = World {
            daemon: None,
            board: None,
            form: None,
            session: Session::start(),
            observer,
            halt,
            events,
        };
        let home = world.session.home(CONFIG);
        world.observer.watch_server(&world.session.display.name);
        world.plug(home.path("board"));
        world.start_daemon(home, 0);
        world
    }

    pub fn daemon(&self) -> &Daemon {
        self.daemon.as_ref().unwrap()
    }

    pub fn events(&self) -> u64 {
        self.events.load(Relaxed)
    }

    pub fn footprint(&self) -> String {
        let process = format!("/proc/{}", self.daemon().process.0.id());
        let status = std::fs::read_to_string(format!("{process}/status")).unwrap();
        let field = |name| status.lines().find_map(|line| line.strip_prefix(name)).unwrap().trim();
        let descriptors = std::fs::read_dir(format!("{process}/fd")).unwrap().count();
        format!(
            "{} resident, {} threads, {descriptors} descriptors",
            field("VmRSS:"),
            field("Threads:")
        )
    }

    fn plug(&mut self, path: std::path::PathBuf) {
        let board = self.board.insert(Board::plug(path, Model::quick()));
        self.observer.watch_board(board.seen.clone());
    }

    fn start_daemon(&mut self, home: Home, port: u16) {
        let port = port.to_string();
        let board = home.path("board");
        let command = home.command(&[
            "serve",
            "--port",
            &port,
            "--replay",
            "pad",
            "--board",
            board.to_str().unwrap(),
        ]);
        let mut socket = self.daemon.insert(home.start_as(command)).events();
        let count = self.events.clone();
        std::thread::spawn(move || {
            while socket.0.read().is_ok() {
                count.fetch_add(1, Relaxed);
            }
        });
    }

    fn kill(&mut self) {
        let daemon = self.daemon.take().unwrap();
        let port = daemon.port;
        let home = daemon.end(Signal::KILL);
        self.board.as_ref().unwrap().forget_killed_user();
        self.start_daemon(home, port);
    }

    fn trouble_board(&self, faults: &[board::Fault]) {
        self.board.as_ref().unwrap().seen().faults.extend(faults.iter().map(|it| (0, it.clone())));
    }

    pub fn suffer(&mut self, fault: Fault, dice: &mut Dice) {
        match fault {
            Unplug | UnplugInMidCommand => {
                if matches!(fault, UnplugInMidCommand) {
                    self.trouble_board(&[board::Fault::Unplug]);
                    dice.pause(300);
                }
                self.board = None;
                dice.pause(200);
                self.plug(self.daemon().home.path("board"));
            }
            LateReply => self.trouble_board(&[board::Fault::LateReply(Duration::from_millis(
                dice.below(1500) as u64,
            ))]),
            NoiseAndErrors => self.trouble_board(&[
                board::Fault::NoiseFirst(vec![0xaa, 1, 0, 0x81, 200, 0]),
                board::Fault::Error,
            ]),
            ClientVanishes => {
                for backend in ["board", "software"] {
                    let hold = json!({"operation": "key_down", "params": {"chord": "x", "backend": backend}});
                    Bridge::ready(&self.daemon().home, &[]).tool("mcpaql_execute", hold);
                }
            }
            ServerRestarts => {
                self.session.display.server.signal(Signal::TERM);
                self.session.display.server.exit_status();
                self.session.display = Display::start_with(&[&self.session.display.name]);
                self.observer.watch_server(&self.session.display.name);
                self.restart_bus();
            }
            BusRestarts => self.restart_bus(),
            Kill => self.kill(),
            HaltAndKill => {
                let halt = self.halt.clone();
                let _halted = halt.lock();
                self.daemon().get("halt_agents");
                self.kill();
                assert_eq!(
                    self.daemon().get("get_status")["helm"]["halted"],
                    true,
                    "a kill lifted the halt"
                );
                self.daemon().get("resume_agents");
            }
        }
    }

    fn restart_bus(&mut self) {
        self.session.kill_services();
        self.form = None;
        // An app looks for the bus only once, so the daemon has to have called it back by then.
        until("the accessibility bus", || {
            let findings = self.daemon().get("check_parts")["findings"].take();
            findings
                .as_array()
                .unwrap()
                .iter()
                .any(|it| it["part"] == "controls" && it["status"] == "ok")
        });
    }

    /// The pad types, the board answers and controls are read again.
    pub fn await_recovery(&mut self, what: &str) {
        self.form.get_or_insert_with(|| self.session.form("gtk3", "Form"));
        let daemon = self.daemon();
        let before = self.observer.presses(MARKER);
        daemon.get("resume_agents");
        until(&format!("the pad {what}"), || {
            play(&daemon.home.path("pad"), &[report(&[5], 0), report(&[], 0)]);
            self.observer.presses(MARKER) > before
        });
        let nudge = json!({"x": 0, "y": 0, "relative": true, "backend": "board"});
        until(&format!("the board {what}"), || {
            daemon.envelope("move_pointer", nudge.clone())["success"] == true
        });
        daemon.get("end_turn");
        until(&format!("the tree {what}"), || {
            daemon.envelope("get_window_state", json!({"window": "Form"}))["data"]["outline"]
                .is_string()
        });
    }
}
