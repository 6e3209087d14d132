//! Time and memory for a job of the usual size and for one ten times as large.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::common::stage::Stage;
use crate::common::{Daemon, Home};
use crate::idle::{cpu_time, memory_mib};
use crate::table::{Target, ms, row};

const PARAGRAPHS_PER_PAGE: usize = 25;

/// The time, the daemon's CPU time and the app's in milliseconds, and the peak memory in MiB.
type Cost = [f64; 4];

fn cost(daemon: &Daemon, work: impl FnOnce()) -> Cost {
    let app = daemon.envelope("list_windows", json!({}))["data"]["windows"][0]["pid"].as_u64();
    let began = Instant::now();
    let read_clocks = || {
        let in_app = app.map_or(Duration::ZERO, |pid| cpu_time(pid as u32));
        [began.elapsed(), cpu_time(daemon.process.0.id()), in_app]
    };
    let (before, (), after) = (read_clocks(), work(), read_clocks());
    let [time, own, app] = [0, 1, 2].map(|at| (after[at] - before[at]).as_secs_f64() * 1e3);
    [time, own, app, memory_mib(daemon, "VmHWM")]
}

fn report(work: &str, [usual, large]: [Cost; 2]) {
    let [time, own, app, memory] = [0, 1, 2, 3].map(|at| large[at] / usual[at]);
    let mut factors = format!(
        "a tenth of it: {time:.1}× the time, {memory:.1}× the memory, {own:.1}× its own CPU ({})",
        ms(large[1])
    );
    factors.extend(app.is_finite().then(|| format!(", {app:.1}× the app's ({})", ms(large[2]))));
    let ours = format!("{}, {:.0} MiB", ms(large[0]), large[3]);
    row(work, ours, factors, Target::AtMost(time.max(memory), 10.0, "×"));
}

/// The daemon has read the app while it started it, which must not give it a head start.
fn restarted(mut stage: Stage) -> Stage {
    stage.daemon.restart();
    std::thread::sleep(Duration::from_secs(5));
    stage
}

fn read_document(pages: usize) -> Cost {
    let line = |number| {
        format!(
            "Paragraph {number} says little, and goes on saying it for so long that it needs a second line on the page."
        )
    };
    let paragraphs = Vec::from_iter((0..pages * PARAGRAPHS_PER_PAGE).map(line));
    let stage = Stage::usual();
    stage.writer(&paragraphs);
    let stage = restarted(stage);
    let (mut text, mut offset) = (String::new(), json!(0));
    let cost = cost(&stage.daemon, || {
        while !offset.is_null() {
            let mut part =
                stage.daemon.call("get_text", json!({"window": "letter", "offset": offset}));
            text += part["text"].as_str().unwrap();
            assert_eq!(part["incomplete"], Value::Null);
            offset = part["next_offset"].take();
        }
    });
    assert!(
        text.lines().eq(&paragraphs),
        "{} of {} paragraphs",
        text.lines().count(),
        paragraphs.len()
    );
    cost
}

/// Its last ten rows, and then all of it.
fn read_sheet(count: usize) -> [Cost; 2] {
    const ROWS_PER_CALL: usize = 500;
    let rows =
        Vec::from_iter((1..=count).map(|it| vec![format!("Name {it}"), format!("Town {it}")]));
    let stage = Stage::usual();
    stage.calc(&rows);
    let stage = restarted(stage);
    let read = |first: usize, length: usize| {
        let range = format!("A{}:B{}", first + 1, first + length);
        let table = stage.daemon.call("get_table", json!({"window": "sheet", "range": range}));
        assert_eq!(table["rows"], Value::from(&rows[first..first + length]));
    };
    let read_all =
        || (0..count).step_by(ROWS_PER_CALL).for_each(|first| read(first, ROWS_PER_CALL));
    [cost(&stage.daemon, || read(count - 10, 10)), cost(&stage.daemon, read_all)]
}

fn hook_calls(sessions: usize) -> Cost {
    let daemon = Home::new().start();
    cost(&daemon, || _ = crate::hooks::time_calls(&daemon.home, &crate::hooks::command(), sessions))
}

pub fn measure() {
    report("`get_text`, all of 400 pages in Writer", [40, 400].map(read_document));
    let sheets = [2000, 20_000].map(read_sheet);
    report("`get_table`, the last 10 of 20,000 rows in Calc", sheets.map(|it| it[0]));
    report("The same, all rows", sheets.map(|it| it[1]));
    report("300 tool calls' hooks, with 50 coding sessions", [5, 50].map(hook_calls));
}
