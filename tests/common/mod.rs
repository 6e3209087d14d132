//! Drives the built binary in a home of its own, as a user and a program would.
#![allow(dead_code, reason = "each test binary uses its own part")]

pub mod apps;
pub mod board;
pub mod bridge;
pub mod coding;
pub mod desktop;
pub mod full_desktops;
pub mod jobs;
pub mod ledger;
pub mod mcp;
pub mod site;
pub mod socket;
pub mod speech;
pub mod stage;
pub mod x11;

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::TempDir;

/// Far above any real wait, even under emulation. It only turns a hang into a failure.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub const SLEEP: [u8; 4] = [0x02, 0xf8, 0x04, 0x01];
pub const WAKE: [u8; 4] = [0x02, 0xf8, 0x02, 0x01];

#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(outcome) = attempt() {
            return outcome;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    eventually(what, || holds().then_some(()));
}

/// A dongle's report with these keys down (1 is K1), and 1 or 2 for a wheel tick.
pub fn report(keys: &[u8], wheel: u8) -> [u8; 12] {
    let [low, high] = keys.iter().fold(0_u16, |mask, key| mask | 1 << (key - 1)).to_le_bytes();
    [0x02, 0xf0, low, high, 0, 0, 0, wheel, 0, 0, 0, 0]
}

/// Ends with the test, however that ends.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

impl Process {
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    pub fn first_line(&mut self) -> String {
        BufReader::new(self.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap()
    }

    pub fn exit_status(&mut self) -> ExitStatus {
        eventually("the process to end", || self.0.try_wait().unwrap())
    }
}

pub struct Home {
    dir: TempDir,
    pub env: Vec<(&'static str, String)>,
}

impl Home {
    /// The programs that would reach the desktop only note how they were called.
    pub fn new() -> Home {
        let home = Home { dir: TempDir::new().unwrap(), env: Vec::new() };
        fs::create_dir(home.path("bin")).unwrap();
        for program in ["xdg-open", "notify-send"] {
            home.program(program, &format!("printf '%s\\n' \"$@\" >>\"$PADHELM_HOME/{program}\""));
        }
        home.program("defaults", "exit 1");
        assert!(Command::new("mkfifo").arg(home.path("pad")).status().unwrap().success());
        home
    }

    /// Puts a shell script on the daemon's PATH.
    pub fn program(&self, name: &str, script: &str) {
        let path = self.path("bin").join(name);
        // Written by a shell: a file that this process wrote could still be open in a fork.
        let write = ["-c", r#"printf '#!/bin/sh\n%s\n' "$1" >"$0""#];
        Command::new("sh").args(write).arg(&path).arg(script).status().unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn with_config(config: &str) -> Home {
        let home = Home::new();
        home.write("config.toml", config);
        home
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn write(&self, name: &str, content: &str) {
        fs::create_dir_all(self.path(name).with_file_name("")).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn command(&self, args: &[&str]) -> Command {
        self.prepare(&binary(), args)
    }

    /// What a shell line prints, in the daemon's surroundings. It must succeed.
    #[track_caller]
    pub fn shell(&self, line: &str) -> String {
        let output = self.prepare("sh", &["-c", line]).output().unwrap();
        assert!(output.status.success(), "{line}: {output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// For a daemon that something else has started.
    pub fn control(&self, action: &str) -> Value {
        let port =
            serde_json::from_str::<Value>(&self.read("daemon.json")).unwrap()["port"].as_u64();
        let path = format!("/control/{action}");
        let bearer = format!("Bearer {}", self.read("token").trim());
        request(port.unwrap() as u16, "POST", &path, &[("authorization", &bearer)], "")
            .unwrap()
            .json()
    }

    pub fn prepare(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        let path = format!("{}:/usr/bin:/bin", self.path("bin").display());
        command.args(args).current_dir(self.dir.path()).env_clear().env("PATH", path);
        command.env("HOME", self.dir.path());
        command.env("PADHELM_HOME", self.dir.path()).envs(self.env.clone()).stdin(Stdio::null());
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        let Output { status, stdout, stderr } = self.command(args).output().unwrap();
        let [out, err] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { ok: status.success(), out, err }
    }

    /// Touches no device and no desktop: the pad is a FIFO and input is simulated.
    pub fn start(self) -> Daemon {
        self.start_with(&["--dry-run", "--replay", "pad"])
    }

    /// Runs the keys' programs, which a dry run does not. Its config must bind no keystroke.
    pub fn start_for_programs(self) -> Daemon {
        self.start_with(&["--input", "software", "--replay", "pad"])
    }

    pub fn start_with(self, args: &[&str]) -> Daemon {
        let command = self.command(&[&["serve", "--port", "0"], args].concat());
        self.start_as(command)
    }

    pub fn start_as(self, mut command: Command) -> Daemon {
        let log = File::options().create(true).append(true).open(self.path("log")).unwrap();
        let mut process = Process(command.stdout(Stdio::piped()).stderr(log).spawn().unwrap());
        let lines = BufReader::new(process.0.stdout.take().unwrap()).lines();
        let link = lines
            .map_while(Result::ok)
            .find_map(|line| Some(line[line.find("http://")?..].to_owned()));
        let link = link.unwrap_or_else(|| panic!("the daemon did not start: {}", self.read("log")));
        let port = link.split([':', '/']).nth(4).unwrap().parse().unwrap();
        let token = self.read("token").trim().to_owned();
        Daemon { process, home: self, port, token, link, pad: None }
    }
}

#[derive(Debug)]
pub struct Ran {
    pub ok: bool,
    pub out: String,
    pub err: String,
}

pub struct Daemon {
    pub process: Process,
    pub home: Home,
    pub port: u16,
    pub token: String,
    pub link: String,
    pad: Option<File>,
}

pub struct Reply {
    pub status: u16,
    pub headers: ureq::http::HeaderMap,
    pub body: String,
}

impl Reply {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("not JSON: {}", self.body))
    }
}

pub fn request(
    port: u16,
    method: &str,
    path: &str,
    headers: &[(&str, &str)],
    body: &str,
) -> Result<Reply, ureq::Error> {
    let settings = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
    let agent: ureq::Agent = settings.timeout_global(Some(PATIENCE)).build().into();
    let mut request =
        ureq::http::Request::builder().method(method).uri(format!("http://127.0.0.1:{port}{path}"));
    for (name, value) in [("content-type", "application/json")].iter().chain(headers) {
        request = request.header(*name, *value);
    }
    let (head, mut body) = agent.run(request.body(body)?)?.into_parts();
    Ok(Reply { status: head.status.as_u16(), headers: head.headers, body: body.read_to_string()? })
}

impl Daemon {
    pub fn bearer(&self) -> String {
        format!("Bearer {}", self.token)
    }

    pub fn request(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> Reply {
        request(self.port, method, path, headers, body).unwrap()
    }

    /// The envelope of an operation called by the person.
    pub fn envelope(&self, operation: &str, params: Value) -> Value {
        let path = format!("/ops/{operation}");
        self.request("POST", &path, &[("authorization", &self.bearer())], &params.to_string())
            .json()
    }

    #[track_caller]
    pub fn call(&self, operation: &str, params: Value) -> Value {
        let mut envelope = self.envelope(operation, params);
        assert_eq!(envelope["success"], true, "{operation}: {envelope}");
        envelope["data"].take()
    }

    #[track_caller]
    pub fn get(&self, operation: &str) -> Value {
        self.call(operation, json!({}))
    }

    /// Plays a report through the FIFO.
    pub fn play(&mut self, bytes: &[u8]) {
        self.play_line(&replay_line(bytes));
    }

    pub fn play_line(&mut self, line: &str) {
        let open = || File::options().write(true).open(self.home.path("pad")).unwrap();
        self.pad.get_or_insert_with(open).write_all(line.as_bytes()).unwrap();
    }

    pub fn hold(&mut self, keys: &[u8]) {
        self.play(&report(keys, 0));
    }

    pub fn tap(&mut self, key: u8) {
        self.hold(&[key]);
        self.hold(&[]);
    }

    pub fn turn(&mut self, ticks: i32) {
        for _ in 0..ticks.abs() {
            self.play(&report(&[], if ticks > 0 { 1 } else { 2 }));
        }
    }

    /// The end of the FIFO's reports counts as an unplug.
    pub fn unplug(&mut self) {
        self.pad = None;
    }

    pub fn restart(&mut self) {
        self.unplug();
        let ran = self.home.run(&["restart"]);
        assert!(ran.ok, "{ran:?}");
    }

    /// Ends the daemon with a signal, and gives its home back.
    pub fn end(mut self, signal: Signal) -> Home {
        self.process.signal(signal);
        self.process.exit_status();
        self.home
    }
}

pub fn replay_line(bytes: &[u8]) -> String {
    format!("{}\n", json!({"bytes": bytes}))
}

/// `PADHELM_BINARY` points the tests at an installed one.
pub fn binary() -> String {
    std::env::var("PADHELM_BINARY").unwrap_or(env!("CARGO_BIN_EXE_padhelm").to_owned())
}

/// A zombie counts as gone.
pub fn is_alive(pid: &str) -> bool {
    let stat = fs::read_to_string(format!("/proc/{}/stat", pid.trim())).unwrap_or_default();
    let pid = Pid::from_raw(pid.trim().parse().unwrap()).unwrap();
    rustix::process::test_kill_process(pid).is_ok() && !stat.contains(") Z ")
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}
