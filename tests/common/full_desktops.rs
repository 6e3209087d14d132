//! Headless GNOME and KDE sessions, with their real portals. `tools/rig gnome` and `tools/rig kde`
//! run the tests in a system that has them.

use super::desktop::Session;
use super::x11::Display;
use super::{Process, binary, until};

fn gdbus_args<'a>(object: &'a str, method: &'a str) -> [&'a str; 8] {
    let (name, path) = object.split_at(object.find('/').unwrap());
    ["call", "-e", "-d", name, "-o", path, "-m", method]
}

impl Session {
    fn for_desktop(name: &str) -> Session {
        let variables = [
            ("XDG_CURRENT_DESKTOP", name),
            ("XDG_SESSION_TYPE", "wayland"),
            ("WAYLAND_DISPLAY", "wayland-0"),
            ("XDG_CONFIG_HOME", "~/.config"),
            ("XDG_DATA_HOME", "~/.local/share"),
            // KWin finds in the app menu which programs may send input.
            ("XDG_MENU_PREFIX", "plasma-"),
            ("GSETTINGS_BACKEND", "dconf"),
            ("LIBGL_ALWAYS_SOFTWARE", "1"),
            ("QT_QPA_PLATFORM", "wayland"),
            ("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1"),
        ];
        let mut session = Session::bare_with(Display::absent(), &variables);
        let start = |program| Process(session.command(program).spawn().expect(program));
        let pipewire = start("pipewire");
        until("PipeWire", || session.path("pipewire-0").exists());
        session.services = vec![start("wireplumber"), pipewire];
        session
    }

    /// What the program prints, or `None` if it fails.
    pub fn output(&self, program: &str, args: &[&str]) -> Option<String> {
        let output = self.command(program).args(args).output().expect(program);
        output.status.success().then(|| String::from_utf8(output.stdout).unwrap())
    }

    /// `object` is a bus name immediately followed by a path.
    pub fn bus_call(&self, object: &str, method: &str, args: &[&str]) -> Option<String> {
        self.output("gdbus", &[&gdbus_args(object, method), args].concat())
    }

    /// Runs code in GNOME Shell, which is how a test plays the person.
    pub fn shell_command(&self, code: &str) -> std::process::Command {
        let mut command = self.command("gdbus");
        command.args(gdbus_args("org.gnome.Shell/org/gnome/Shell", "org.gnome.Shell.Eval"));
        command.arg(serde_json::to_string(code).unwrap());
        command
    }

    pub fn in_shell(&self, code: &str) -> Option<String> {
        let reply = String::from_utf8(self.shell_command(code).output().expect("gdbus").stdout);
        reply.ok().filter(|it| it.starts_with("(true"))
    }

    /// Presses these evdev keys in order, and releases them, on a keyboard of the person's own.
    pub fn person_taps_in_shell(&self, codes: &[u16]) {
        let code = format!(
            "const keys = {codes:?}, now = imports.gi.GLib.get_monotonic_time;
             for (const key of keys) global.personKeyboard.notify_key(now(), key, 1);
             for (const key of keys.reverse()) global.personKeyboard.notify_key(now(), key, 0);"
        );
        self.in_shell(&code).unwrap();
    }

    /// `layout` is an XKB name.
    pub fn gnome(with_extension: bool, layout: &str) -> Session {
        Session::set_up_gnome(with_extension, layout).start_shell(with_extension, &["--no-x11"])
    }

    pub fn gnome_with_xwayland(with_extension: bool) -> Session {
        let mut session =
            Session::set_up_gnome(with_extension, "us").start_shell(with_extension, &[]);
        let [display, authority] = ["DISPLAY", "XAUTHORITY"].map(|name| {
            let reply = session.in_shell(&format!("imports.gi.GLib.getenv('{name}')")).unwrap();
            reply.split('"').nth(1).unwrap().to_owned()
        });
        session.env.push(("XAUTHORITY", authority));
        session.with_x11_apps(&display)
    }

    fn set_up_gnome(with_extension: bool, layout: &str) -> Session {
        let session = Session::for_desktop("GNOME");
        for (schema, key, value) in [
            ("org.gnome.desktop.background", "picture-uri", "''"),
            ("org.gnome.desktop.interface", "enable-animations", "false"),
            ("org.gnome.desktop.input-sources", "sources", &format!("[('xkb', '{layout}')]")),
            ("org.gnome.shell", "welcome-dialog-last-shown-version", "'999'"),
        ] {
            session.output("gsettings", &["set", schema, key, value]).expect(key);
        }
        if with_extension {
            let said = session.output(&binary(), &["desktop", "setup"]).unwrap();
            assert!(said.contains("log out and in again"), "{said}");
        }
        session
    }

    pub fn restart_shell(mut self) -> Session {
        self.manager = None;
        for socket in ["wayland-0", "padhelm-shell/wayland-0"] {
            std::fs::remove_file(self.path(socket)).unwrap();
        }
        self.start_shell(true, &["--no-x11"])
    }

    fn start_shell(self, with_extension: bool, args: &[&str]) -> Session {
        let session = self;
        let mut shell = session.command("gnome-shell");
        shell.args(args).args([
            "--headless",
            "--wayland",
            "--unsafe-mode",
            "--virtual-monitor",
            "1280x800",
        ]);
        shell.stderr(std::fs::File::create(session.path("shell.log")).unwrap());
        let session = session.managed_by(shell, "wayland-0");
        let begin = "if (Main.layoutManager._startingUp) throw 0; Main.overview.hide();
            global.personKeyboard = global.stage.context.get_backend().get_default_seat().create_virtual_device(1);";
        until("the Shell", || session.in_shell(begin).is_some());
        until("the extension", || {
            !with_extension || session.path("padhelm-shell/wayland-0").exists()
        });
        session
    }

    pub fn kde(layout: &str, monitors: u8) -> Session {
        let layouts = format!("[Layout]\nLayoutList={layout}\nUse=true\n");
        Session::start_kwin(("kxkbrc", &layouts), &["--output-count", &monitors.to_string()])
    }

    /// X11 apps draw in the monitor's pixels, as they do by default.
    pub fn kde_with_xwayland(scale: &str) -> Session {
        let settings = format!("[Xwayland]\nScale={scale}\n");
        Session::start_kwin(("kwinrc", &settings), &["--xwayland", "--scale", scale])
            .with_x11_apps(":0")
    }

    fn start_kwin((file, settings): (&str, &str), args: &[&str]) -> Session {
        let session = Session::for_desktop("KDE");
        std::fs::create_dir_all(session.path(".config")).unwrap();
        std::fs::write(session.path(".config").join(file), settings).unwrap();
        // The program in /usr/bin has file capabilities, which a container may refuse to run.
        std::fs::copy("/usr/bin/kwin_wayland", session.path("kwin_wayland")).unwrap();
        let mut kwin = session.command(session.path("kwin_wayland").to_str().unwrap());
        kwin.args(["--virtual", "--width", "1280", "--height", "800", "--socket", "wayland-0"]);
        kwin.args(args);
        let session = session.managed_by(kwin, "wayland-0");
        let is_up = || session.bus_call("org.kde.KWin/KWin", "org.kde.KWin.currentDesktop", &[]);
        until("KWin", || is_up().is_some());
        session
    }
}
