//! A desktop session of the test's own: X, a window manager or a compositor, both buses, and apps that say what
//! happens to them.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, channel};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;
use tempfile::TempDir;

use super::x11::Display;
use super::{Home, PATIENCE, Process, eventually, repository, until};

pub struct Session {
    pub display: Display,
    pub env: Vec<(&'static str, String)>,
    bus: Process,
    pub(super) manager: Option<Process>,
    pub(super) services: Vec<Process>,
    dir: TempDir,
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

    fn bare(display: Display) -> Session {
        Session::bare_with(display, &[])
    }

    /// The services that the bus starts get `variables` too.
    pub(super) fn bare_with(display: Display, variables: &[(&'static str, &str)]) -> Session {
        let dir = TempDir::new().unwrap();
        let place = dir.path().display().to_string();
        let mut env = vec![("DISPLAY", display.name.clone())];
        env.extend(["HOME", "XDG_RUNTIME_DIR"].map(|name| (name, place.clone())));
        let settings =
            [("LC_ALL", "C.UTF-8"), ("GSETTINGS_BACKEND", "memory"), ("GSK_RENDERER", "cairo")];
        env.extend(settings.map(|(name, value)| (name, value.to_owned())));

        env.extend(variables.iter().map(|&(name, value)| (name, value.replace('~', &place))));

        let mut bus = command("dbus-daemon", &env);
        bus.args(["--session", "--nofork", "--print-address"]).stdout(Stdio::piped());
        let mut bus = Process(bus.process_group(0).spawn().expect("dbus-daemon"));
        env.push(("DBUS_SESSION_BUS_ADDRESS", bus.first_line()));
        Session { display, env, bus, manager: None, services: Vec::new(), dir }
    }

    pub(super) fn managed_by(mut self, mut manager: Command, sign: &str) -> Session {
        self.manager =
            Some(Process(manager.stdout(Stdio::null()).current_dir(&self.dir).spawn().unwrap()));
        until("the window manager", || self.dir.path().join(sign).exists());
        self
    }

    pub fn on(display: Display) -> Session {
        let session = Session::bare(display);
        let mut openbox = session.command("openbox");
        openbox.args(["--startup", "touch ready"]);
        session.managed_by(openbox, "ready")
    }

    fn on_wayland(mut self) -> Session {
        self.env.extend(
            [("WAYLAND_DISPLAY", "wayland-1"), ("QT_QPA_PLATFORM", "wayland")]
                .map(|it| (it.0, it.1.to_owned())),
        );
        self
    }

    /// Headless, and as another user if need be: sway refuses to run as root.
    pub fn sway(config: &str) -> Session {
        let session = Session::bare(Display::start());
        let config =
            format!("output * resolution 1280x800\nxwayland disable\n{config}\nexec touch ready\n");
        std::fs::write(session.dir.path().join("config"), config).unwrap();
        session.start_sway()
    }

    pub fn sway_with_xwayland() -> Session {
        let session = Session::sway("xwayland force");
        let file = session.path("display");
        // sway may run as another user.
        std::fs::write(&file, "").unwrap();
        std::fs::set_permissions(&file, PermissionsExt::from_mode(0o666)).unwrap();
        session.tell_sway("exec xhost +si:localuser:root && printenv DISPLAY >display");
        let written = || std::fs::read_to_string(&file).ok();
        let display = eventually("XWayland", || Some(written()?.strip_suffix('\n')?.to_owned()));
        // A killed sway would leave it behind.
        std::fs::remove_file(format!("/tmp/.X{}-lock", &display[1..])).unwrap();
        session.with_x11_apps(&display)
    }

    pub(super) fn with_x11_apps(mut self, display: &str) -> Session {
        let variables = [
            ("DISPLAY", display),
            ("GDK_BACKEND", "x11"),
            ("QT_QPA_PLATFORM", "xcb"),
            ("MOZ_ENABLE_WAYLAND", "0"),
        ];
        self.env.extend(variables.map(|(name, value)| (name, value.to_owned())));
        self
    }

    fn start_sway(self) -> Session {
        const NOBODY: u32 = 65_534;
        let session = self;
        let mut sway = session.command("sway");
        sway.args(["--config", "config"])
            .envs([("WLR_BACKENDS", "headless"), ("WLR_RENDERER", "pixman")]);
        if rustix::process::getuid().is_root() {
            std::os::unix::fs::chown(&session.dir, Some(NOBODY), None).unwrap();
            sway.uid(NOBODY).gid(NOBODY).env("PATH", "/usr/bin:/bin");
        }
        let session = session.managed_by(sway, "ready").on_wayland();
        // Firefox refuses to run in another user's folder.
        std::os::unix::fs::chown(&session.dir, Some(rustix::process::getuid().as_raw()), None)
            .unwrap();
        session
    }

    /// A command that kills the compositor.
    pub fn manager_killer(&self) -> Command {
        let mut kill = self.command("kill");
        kill.args(["-KILL", &self.manager.as_ref().unwrap().0.id().to_string()]);
        kill
    }

    /// Kills sway, and starts it again.
    pub fn restart_sway(mut self) -> Session {
        self.manager = None;
        std::fs::remove_file(self.sway_socket())
            .and_then(|()| std::fs::remove_file(self.path("ready")))
            .unwrap();
        self.env.retain(|it| it.0 != "WAYLAND_DISPLAY");
        self.start_sway()
    }

    /// In a window of the X server, which gives it a keyboard.
    pub fn weston() -> Session {
        let session = Session::bare(Display::start());
        let mut weston = session.command("weston");
        weston.args([
            "--backend=x11-backend.so",
            "--use-pixman",
            "--no-config",
            "--socket=wayland-1",
        ]);
        weston.args(["--width=1280", "--height=800", "--idle-time=0"]);
        session.managed_by(weston, "wayland-1").on_wayland()
    }

    /// The accessibility bus and its registry, which the session's bus starts again when asked.
    pub fn kill_services(&self) {
        let group = self.bus.0.id().to_string();
        self.command("pkill")
            .args(["-KILL", "--pgroup", &group, "--full", "at-spi"])
            .status()
            .unwrap();
    }

    pub fn sway_socket(&self) -> PathBuf {
        let mut files = std::fs::read_dir(&self.dir).unwrap().map(|it| it.unwrap().path());
        files.find(|path| path.extension().is_some_and(|it| it == "sock")).unwrap()
    }

    pub fn tell_sway(&self, order: &str) {
        let told =
            self.command("swaymsg").arg("--socket").arg(self.sway_socket()).arg(order).output();
        assert!(told.as_ref().unwrap().status.success(), "{told:?}");
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn command(&self, program: &str) -> Command {
        command(program, &self.env)
    }

    pub fn home(&self, config: &str) -> Home {
        let mut home = Home::with_config(config);
        home.env.extend(self.env.iter().filter(|(name, _)| *name != "HOME").cloned());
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

    /// All that it said and that has not been read, once it has ended.
    pub fn last_words(self) -> Vec<Value> {
        self.news.into_iter().collect()
    }

    #[track_caller]
    pub fn assert_untouched(&mut self) {
        assert_eq!(self.order("rest"), [] as [Value; 0]);
    }
}
