//! Memory and CPU time of a daemon with nothing to do.

use std::fs;
use std::time::{Duration, Instant};

use crate::common::x11::Display;
use crate::common::{Daemon, Home};

const SETTLE: Duration = Duration::from_secs(2);
const WATCH: Duration = Duration::from_secs(30);

/// Summed over all threads, by the scheduler's own count.
fn cpu_time(daemon: &Daemon) -> Duration {
    let threads = fs::read_dir(format!("/proc/{}/task", daemon.process.0.id())).unwrap().flatten();
    let stats =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("schedstat")).ok());
    stats.map(|stat| Duration::from_nanos(stat.split(' ').next().unwrap().parse().unwrap())).sum()
}

fn resident_mib(daemon: &Daemon) -> f64 {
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
    let (start, before) = (Instant::now(), daemons.each_ref().map(|(.., daemon)| cpu_time(daemon)));
    std::thread::sleep(WATCH);
    for ((case, _, daemon), before) in daemons.iter().zip(before) {
        let percent =
            cpu_time(daemon).saturating_sub(before).div_duration_f64(start.elapsed()) * 100.0;
        let mib = resident_mib(daemon);
        println!(
            "idle, {case}: {mib:.1} MiB (target: under 15), {percent:.3} % CPU (target: under 0.1)"
        );
    }
}
