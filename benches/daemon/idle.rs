//! Memory, CPU time and wake-ups of a daemon with nothing to do.

use std::fs;
use std::time::Duration;

use crate::common::Daemon;
use crate::common::desktop::Session;
use crate::table::{Target, row};

const SETTLE: Duration = Duration::from_secs(30);
const WATCH: Duration = Duration::from_secs(60);

/// Of all the process's threads, also those that have ended.
pub fn cpu_time(pid: u32) -> Duration {
    let (mut clock, mut time) = (0, libc::timespec { tv_sec: 0, tv_nsec: 0 });
    // SAFETY: each call writes only to its variable.
    unsafe {
        assert_eq!(libc::clock_getcpuclockid(pid as i32, &raw mut clock), 0);
        assert_eq!(libc::clock_gettime(clock, &raw mut time), 0);
    }
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

fn wake_ups(daemon: &Daemon) -> u64 {
    let threads = fs::read_dir(format!("/proc/{}/task", daemon.process.0.id())).unwrap().flatten();
    let stats =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("schedstat")).ok());
    stats.map(|stat| stat.split_whitespace().nth(2).unwrap().parse::<u64>().unwrap()).sum()
}

/// `field` is one of `/proc/PID/status`.
pub fn memory_mib(daemon: &Daemon, field: &str) -> f64 {
    let status = fs::read_to_string(format!("/proc/{}/status", daemon.process.0.id())).unwrap();
    let line = status.lines().find(|line| line.starts_with(field)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0
}

pub fn resident_mib(daemon: &Daemon) -> f64 {
    memory_mib(daemon, "VmRSS")
}

fn report_memory(work: &str, daemon: &Daemon, limit: f64) {
    let [all, own] = ["VmRSS", "RssAnon"].map(|field| memory_mib(daemon, field));
    row(
        work,
        format!("{all:.1} MiB, {own:.1} of it data"),
        String::new(),
        Target::Under(all, limit, " MiB"),
    );
}

pub fn measure() {
    let session = Session::start();
    let daemons =
        [("pad open", &["--replay", "pad"][..]), ("looking for a pad", &[])].map(|(case, args)| {
            let mut home = crate::voice::home_with_model();
            home.env.extend(session.env.iter().filter(|it| it.0 != "HOME").cloned());
            let daemon = home.start_with(args);
            daemon.agent().tools();
            (case, daemon.events(), daemon)
        });
    std::thread::sleep(SETTLE);
    let before = daemons.each_ref().map(|(.., daemon)| wake_ups(daemon));
    std::thread::sleep(WATCH);
    for ((case, _, daemon), before) in daemons.iter().zip(before) {
        let rate = wake_ups(daemon).saturating_sub(before) as f64 / WATCH.as_secs_f64();
        report_memory(&format!("Idle memory, {case}"), daemon, 12.0);
        row(
            "Its wake-ups a second",
            format!("{rate:.2}"),
            String::new(),
            Target::Under(rate, 1.0, ""),
        );
    }
}

/// Call right after the heavy use ends.
pub fn measure_after_use(daemon: &Daemon) {
    std::thread::sleep(WATCH);
    report_memory("Memory a minute after that", daemon, 25.0);
}
