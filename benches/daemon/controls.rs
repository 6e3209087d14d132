//! Compares trees, clicks and window screenshots with cua-driver and xa11y. All run over stdio,
//! alternately.

use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::common::bridge::Bridge;
use crate::common::desktop::Session;
use crate::common::mcp::{envelope_of, tool_call};
use crate::common::x11::Display;
use crate::common::{Daemon, Process, eventually};
use crate::idle::cpu_time;
use crate::peer::median_ms;
use crate::table::{self, Target};

pub const NO_TELEMETRY: [(&str, &str); 3] = [
    ("CUA_DRIVER_RS_TELEMETRY_ENABLED", "false"),
    ("CUA_DRIVER_RS_UPDATE_CHECK", "false"),
    ("DO_NOT_TRACK", "1"),
];
const WHO: [Who; 3] = [Who::Padhelm, Who::Cua, Who::Xa11y];
/// The first of the widget factory's check boxes that is neither disabled nor half set.
const BOX: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Who {
    Padhelm,
    Cua,
    Xa11y,
}

struct Contender {
    who: Who,
    client: Bridge,
    pid: u32,
    /// The app's window, as this server lists it.
    window: Value,
    /// Time spent in calls since the last reset.
    spent: Duration,
    /// The app's CPU time during them.
    app_spent: Duration,
    /// The latter, for each timed piece of work.
    app_times: Vec<Duration>,
}

impl Contender {
    fn start(who: Who, session: &Session, daemon: &Daemon) -> Contender {
        let peer = |program: &str, args: &[&str]| {
            let mut command: Command = session.command(program);
            command.args(args).envs(NO_TELEMETRY);
            command
        };
        let command = match who {
            Who::Padhelm => daemon.home.command(&["mcp"]),
            Who::Cua => peer("cua-driver", &["mcp", "--direct", "--no-overlay"]),
            Who::Xa11y => peer("xa11y", &["mcp"]),
        };
        let client = Bridge::spawn(command).initialized();
        Contender {
            who,
            client,
            pid: std::process::id(),
            window: Value::Null,
            spent: Duration::ZERO,
            app_spent: Duration::ZERO,
            app_times: Vec::new(),
        }
    }

    /// The clock runs until the whole answer has been read, but not parsed.
    fn ask(&mut self, tool: &str, arguments: Value) -> Value {
        let call = match (self.who, tool) {
            (Who::Padhelm, "click_element") => {
                tool_call(1, "mcpaql_execute", json!({"operation": tool, "params": arguments}))
            }
            (Who::Padhelm, _) => {
                tool_call(1, "mcpaql_read", json!({"operation": tool, "params": arguments}))
            }
            _ => tool_call(1, tool, arguments),
        };
        let (used, start) = (cpu_time(self.pid), Instant::now());
        self.client.send(&call);
        let line = self.client.line();
        self.spent += start.elapsed();
        self.app_spent += cpu_time(self.pid).saturating_sub(used);
        serde_json::from_str(&line).unwrap()
    }

    fn data(&mut self, tool: &str, arguments: Value) -> Value {
        let mut reply = self.ask(tool, arguments);
        assert_ne!(reply["result"]["isError"], true, "{:?}: {reply}", self.who);
        match self.who {
            Who::Padhelm => envelope_of(&reply)["data"].take(),
            _ => reply["result"]["structuredContent"].take(),
        }
    }

    fn meet(&mut self, pid: u32) {
        let (tool, arguments) = match self.who {
            Who::Padhelm => ("list_windows", json!({})),
            Who::Cua => ("list_windows", json!({"pid": pid})),
            Who::Xa11y => ("windows", json!({"pid": pid})),
        };
        self.pid = pid;
        self.window = self.data(tool, arguments)["windows"][0].take();
    }

    fn state(&self, more: Value) -> Value {
        let mut arguments = match self.who {
            Who::Cua => {
                json!({"pid": self.pid, "window_id": self.window["window_id"], "max_elements": 20_000, "timeout_ms": 60_000})
            }
            _ => json!({"window": self.window["id"], "max_elements": 20_000}),
        };
        arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        arguments
    }

    /// The text that a model would read.
    fn tree(&mut self) -> String {
        let reply = match self.who {
            Who::Padhelm => self.ask("get_window_state", self.state(json!({}))),
            Who::Cua => {
                self.ask("get_window_state", self.state(json!({"include_screenshot": false})))
            }
            Who::Xa11y => self.ask("tree", json!({"pid": self.pid, "max_depth": 64})),
        };
        reply["result"]["content"][0]["text"].as_str().unwrap_or_default().to_owned()
    }

    /// The arguments that click the check box, and whether it is ticked.
    fn find_box(&mut self) -> (Value, bool) {
        match self.who {
            Who::Padhelm => {
                let state =
                    self.data("get_window_state", self.state(json!({"containing": "checkbutton"})));
                let line = state["outline"].as_str().unwrap().lines().nth(BOX).unwrap();
                (
                    json!({"element": line.split(' ').next().unwrap().parse::<u32>().unwrap()}),
                    line.contains("checked"),
                )
            }
            Who::Cua => {
                let wanted = json!({"include_screenshot": false, "query": "checkbutton", "tree_format": "elements"});
                let state = self.data("get_window_state", self.state(wanted));
                let mut all = state["elements"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .filter(|it| it["role"] == "check box");
                // This server omits disabled check boxes.
                let found = all.nth_back(1).unwrap_or_else(|| panic!("{state}"));
                (json!({"element_token": found["element_token"]}), found["selected"] == true)
            }
            Who::Xa11y => {
                let selector = format!("check_box[name=\"checkbutton\"]:nth({})", BOX + 1);
                let found = self.data("find", json!({"pid": self.pid, "selector": selector}));
                (
                    json!({"pid": self.pid, "selector": selector, "action": "press"}),
                    found["matches"][0]["states"]["checked"] == "on",
                )
            }
        }
    }

    /// Times from the click until its effect is confirmed. Finding the check box is not timed.
    fn click(&mut self) {
        let (target, was) = self.find_box();
        (self.spent, self.app_spent) = Default::default();
        let is_ticked = match self.who {
            Who::Padhelm => {
                let done = self.data("click_element", target.clone());
                let line = format!("~ {} ", target["element"]);
                done["changes"]
                    .as_str()
                    .unwrap()
                    .lines()
                    .find(|it| it.starts_with(&line))
                    .unwrap()
                    .contains("checked")
            }
            who => {
                self.data(if who == Who::Cua { "click" } else { "action" }, target);
                self.find_box().1
            }
        };
        assert_ne!(is_ticked, was, "{:?}", self.who);
    }

    fn picture(&mut self, format: &str) -> usize {
        let reply = match self.who {
            Who::Padhelm => self.ask(
                "get_window_state",
                self.state(json!({"tree": false, "screenshot": true, "format": format})),
            ),
            Who::Cua => self
                .ask("get_window_state", self.state(json!({"include_accessibility_tree": false}))),
            Who::Xa11y => self.ask("screenshot", self.window["bounds"].clone()),
        };
        let data = reply["result"]["content"]
            .as_array()
            .unwrap()
            .iter()
            .find_map(|it| it["data"].as_str());
        data.unwrap_or_else(|| panic!("{reply}")).len() * 3 / 4
    }

    fn time(&mut self, work: impl FnOnce(&mut Contender)) -> Duration {
        // Let the app finish drawing the previous action's result.
        std::thread::sleep(Duration::from_millis(300));
        (self.spent, self.app_spent) = Default::default();
        work(self);
        self.app_times.push(self.app_spent);
        self.spent
    }
}

fn race(
    all: &mut [Contender; 3],
    rounds: usize,
    mut turn: impl FnMut(&mut Contender) -> Duration,
) -> [f64; 3] {
    let rounds: Vec<[Duration; 3]> = (0..rounds).map(|_| all.each_mut().map(&mut turn)).collect();
    [0, 1, 2].map(|who| median_ms(rounds.iter().map(|round| round[who]).collect()))
}

fn report(work: &str, [ours, cua, xa11y]: [f64; 3], least: Option<f64>) {
    table::race(work, ours, &[("cua-driver", cua), ("xa11y", xa11y)], least);
}

/// For the targets that are set against cua-driver alone.
fn report_beside_cua(work: &str, [ours, cua, xa11y]: [f64; 3], least: Option<f64>) {
    let name = format!("xa11y {}, cua-driver", table::ms(xa11y));
    table::race(work, ours, &[(&name, cua)], least);
}

fn report_size(work: &str, bytes: [usize; 3], limit: f64) {
    let [ours, cua, xa11y] = bytes.map(|bytes| bytes as f64 / 1000.0);
    let beside = format!("cua-driver {cua:.0} KB, xa11y {xa11y:.0} KB");
    table::row(work, format!("{ours:.1} KB"), beside, Target::Under(ours, limit, " KB"));
}

/// Returns once its window is up and it has had time to settle. Nobody has read its tree yet.
fn factory(session: &Session, daemon: &Daemon) -> Process {
    let app = Process(session.command("gtk3-widget-factory").spawn().unwrap());
    eventually("its window", || {
        Some(()).filter(|()| daemon.get("list_windows")["windows"][0]["pid"] == app.0.id())
    });
    std::thread::sleep(Duration::from_secs(1));
    app
}

fn ten_thousand(all: &mut [Contender; 3], session: &Session) {
    let readings = all.each_mut().map(|contender| {
        let mut app = session.form("gtk3", "Large");
        app.order("grow 10000");
        std::thread::sleep(Duration::from_secs(3));
        contender.meet(app.process.0.id());
        let mut told = 0;
        let mut read =
            |it: &mut Contender| it.time(|it| told = it.tree().matches("Option ").count());
        let [first, again] = [read(contender), read(contender)];
        app.order("add_row New");
        let changed = read(contender);
        ([first, again, changed].map(|time| time.as_secs_f64() * 1e3), told)
    });
    for (index, work) in
        ["First tree of 10,000 nodes", "The same, unchanged", "The same, with one more row"]
            .into_iter()
            .enumerate()
    {
        report(work, readings.map(|reading| reading.0[index]), None);
    }
    let [ours, cua, xa11y] = readings.map(|reading| reading.1);
    table::row(
        "Its check boxes that are told, of 9900",
        ours.to_string(),
        format!("cua-driver {cua}, xa11y {xa11y}"),
        Target::None,
    );
}

pub fn measure() {
    let session = Session::on(Display::start_with(&["-screen", "0", "1920x1080x24"]));
    let daemon = session.home("").start_with(&["--replay", "pad", "--input", "software"]);
    let all = &mut WHO.map(|who| Contender::start(who, &session, &daemon));
    let listed = all.each_mut().map(|it| {
        it.client.send(&json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}));
        it.client.line().len()
    });
    report_size("`tools/list`", listed, 8.0);

    let read = |it: &mut Contender| {
        it.time(|it| assert!(it.tree().contains("checkbutton"), "{:?}", it.who))
    };
    let first = race(all, 9, |it| {
        let app = factory(&session, &daemon);
        it.meet(app.0.id());
        read(it)
    });
    let report_app_time = |ours: &mut Contender| {
        let in_app = table::ms(median_ms(std::mem::take(&mut ours.app_times)));
        table::row("The app's own CPU time in that", in_app, String::new(), Target::None);
    };
    report("First tree", first, Some(12.0));
    report_app_time(&mut all[0]);

    let app = factory(&session, &daemon);
    all.iter_mut().for_each(|it| it.meet(app.0.id()));
    report_size("The tree as text", all.each_mut().map(|it| it.tree().len()), 5.0);
    let click = |it: &mut Contender| it.time(Contender::click);
    for (work, turn, report, least) in [
        ("Unchanged tree", read as fn(&mut Contender) -> Duration, report as fn(_, _, _), 100.0),
        ("Verified click", click, report_beside_cua, 40.0),
    ] {
        report(work, race(all, 21, turn), Some(least));
        report_app_time(&mut all[0]);
    }
    for (format, work, least) in [
        ("jpeg", "Window picture, each in its default format", Some(4.0)),
        ("png", "The same, all as PNG", Some(2.0)),
    ] {
        report_beside_cua(work, race(all, 21, |it| it.time(|it| _ = it.picture(format))), least);
    }
    drop(app);
    ten_thousand(all, &session);
}
