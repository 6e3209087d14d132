//! Memory and CPU time of a daemon with nothing to do.

use std::fs;
use std::time::{Duration, Instant};

use crate::common::x11::Display;
use crate::common::{Daemon, Home};
use crate::table::{Target, row};

const SETTLE: Duration = Duration::from_secs(2);
const WATCH: Duration = Duration::from_secs(30);

/// Summed over all threads, by the scheduler's own count.
pub fn cpu_time(daemon: &Daemon) -> Duration {
    let threads = fs::read_dir(format!("/proc/{}/task", daemon.process.0.id())).unwrap().flatten();
    let stats =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("schedstat")).ok());
    stats.map(|stat| Duration::from_nanos(stat.split(' ').next().unwrap().parse().unwrap())).sum()
}

pub fn resident_mib(daemon: &Daemon) -> f64 {
    let status = fs::read_to_string(format!("/proc/{}/status", daemon.process.0.id())).unwrap();
    let line = status.lines().find(|line| line.starts_with("VmRSS")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0
}

pub fn measure() {
    let display = &Display::start();
    let daemons =
        [("pad open", &["--replay", "pad"][..]), ("looking for a pad", &[])].map(|(case, args)| {
            let mut home = Home::new();
            home.env.push(("DISPLAY", display.name.clone()));
            let daemon = home.start_with(args);
            daemon.agent().tools();
            (case, daemon.events(), daemon)
        });
    std::thread::sleep(SETTLE);
    let start = Instant::now();
    let before = daemons.each_ref().map(|(.., daemon)| cpu_time(daemon));
    std::thread::sleep(WATCH);
    for ((case, _, daemon), before) in daemons.iter().zip(before) {
        let percent =
            cpu_time(daemon).saturating_sub(before).div_duration_f64(start.elapsed()) * 100.0;
        let mib = resident_mib(daemon);
        row(
            &format!("Idle memory, {case}"),
            format!("{mib:.1} MiB"),
            String::new(),
            Target::Under(mib, 15.0, " MiB"),
        );
        row(
            &format!("Idle CPU, {case}"),
            format!("{percent:.3} %"),
            String::new(),
            Target::Under(percent, 0.1, " %"),
        );
    }
}

/// Call right after the heavy use ends.
pub fn measure_after_use(daemon: &Daemon) {
    let peak = resident_mib(daemon);
    std::thread::sleep(Duration::from_secs(60));
    let mib = resident_mib(daemon);
    let before = cpu_time(daemon);
    std::thread::sleep(WATCH);
    let percent = cpu_time(daemon).saturating_sub(before).div_duration_f64(WATCH) * 100.0;
    row(
        "Memory a minute after that",
        format!("{mib:.1} MiB"),
        format!("{peak:.0} MiB as it ended"),
        Target::Under(mib, 25.0, " MiB"),
    );
    row("CPU then", format!("{percent:.3} %"), String::new(), Target::Under(percent, 0.1, " %"));
}
