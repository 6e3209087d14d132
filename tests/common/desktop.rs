//! A desktop session of the test's own: X, a window manager, both buses, and apps that say what
//! happens to them.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, channel};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;
use tempfile::TempDir;

use super::x11::Display;
use super::{Home, PATIENCE, Process, repository, until};

pub struct Session {
    pub display: Display,
    env: Vec<(&'static str, String)>,
    bus: Process,
    _manager: Process,
    _dir: TempDir,
}

/// One of `tests/apps`.
pub struct App {
    pub process: Process,
    news: Receiver<Value>,
}

fn command(program: &str, env: &[(&'static str, String)]) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("PATH", std::env::var("PATH").unwrap()).envs(env.to_vec());
    command.stdin(Stdio::null()).stderr(Stdio::null());
    command
}

impl Session {
    pub fn start() -> Session {
        Session::on(Display::start())
    }

    pub fn on(display: Display) -> Session {
        let dir = TempDir::new().unwrap();
        let place = dir.path().display().to_string();
        let mut env = vec![("DISPLAY", display.name.clone())];
        env.extend(["HOME", "XDG_RUNTIME_DIR"].map(|name| (name, place.clone())));
        let settings =
            [("LC_ALL", "C.UTF-8"), ("GSETTINGS_BACKEND", "memory"), ("GSK_RENDERER", "cairo")];
        env.extend(settings.map(|(name, value)| (name, value.to_owned())));

        let mut bus = command("dbus-daemon", &env);
        bus.args(["--session", "--nofork", "--print-address"]).stdout(Stdio::piped());
        let mut bus = Process(bus.process_group(0).spawn().expect("dbus-daemon"));
        let address = BufReader::new(bus.0.stdout.as_mut().unwrap()).lines().next();
        env.push(("DBUS_SESSION_BUS_ADDRESS", address.unwrap().unwrap()));

        let mut manager = command("openbox", &env);
        manager.stdout(Stdio::null());
        let manager = Process(
            manager.args(["--startup", "touch ready"]).current_dir(&dir).spawn().expect("openbox"),
        );
        until("the window manager", || dir.path().join("ready").exists());
        Session { display, env, bus, _manager: manager, _dir: dir }
    }

    pub fn command(&self, program: &str) -> Command {
        command(program, &self.env)
    }

    pub fn home(&self, config: &str) -> Home {
        let mut home = Home::with_config(config);
        home.env.extend(self.env.clone());
        home
    }

    /// `toolkit` is `gtk3`, `gtk4` or `qt`.
    pub fn form(&self, toolkit: &str, title: &str) -> App {
        let mut command = self.command("/usr/bin/python3");
        command.current_dir(repository().join("tests/apps"));
        match toolkit.strip_prefix("gtk") {
            Some(version) => command.args(["gtk_form.py", version]),
            None => command.arg("qt_form.py").env("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1"),
        };
        command.arg(title).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = Process(command.spawn().unwrap());
        let lines = BufReader::new(process.0.stdout.take().unwrap()).lines().map_while(Result::ok);
        let (sender, news) = channel();
        std::thread::spawn(move || {
            lines.into_iter().try_for_each(|line| sender.send(serde_json::from_str(&line).unwrap()))
        });
        App { process, news }
    }

    /// Does to a window what the person would, with `wmctrl`.
    pub fn manage(&self, args: &[&str]) {
        self.display.run("wmctrl", &[&["-F"], args].concat());
    }
}

impl Drop for Session {
    /// The bus has started services of its own.
    fn drop(&mut self) {
        _ = kill_process_group(Pid::from_child(&self.bus.0), Signal::KILL);
    }
}

impl App {
    #[track_caller]
    pub fn next(&self) -> Value {
        self.news.recv_timeout(PATIENCE).expect("word from the app")
    }

    pub fn send(&mut self, order: &str) {
        writeln!(self.process.0.stdin.as_mut().unwrap(), "{order}").unwrap();
    }

    /// Returns all that it said before it was done.
    pub fn order(&mut self, order: &str) -> Vec<Value> {
        self.send(order);
        std::iter::repeat_with(|| self.next()).take_while(|it| it.get("done").is_none()).collect()
    }

    #[track_caller]
    pub fn assert_untouched(&mut self) {
        assert_eq!(self.order("rest"), [] as [Value; 0]);
    }
}
