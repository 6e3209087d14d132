//! An X server of the test's own, and a real window on it that says what it received.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, channel};

use super::{Daemon, Home, PATIENCE, Process, eventually};

pub struct Display {
    pub name: String,
    pub server: Process,
}

/// `xev`, which reads keys through Xlib as any program does.
pub struct Window {
    _process: Process,
    events: Receiver<String>,
}

impl Display {
    pub fn start() -> Display {
        Display::start_with(&[])
    }

    pub fn start_with(args: &[&str]) -> Display {
        let mut command = Command::new("Xvfb");
        // No repeat, so that a slow test sees no extra presses.
        command.args(args).args([
            "-displayfd",
            "1",
            "-noreset",
            "-r",
            "-screen",
            "0",
            "1280x800x24",
        ]);
        let mut server =
            Process(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("Xvfb"));
        let number =
            BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Display { name: format!(":{number}"), server }
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env("DISPLAY", &self.name).env("LC_ALL", "C.UTF-8").env_remove("XMODIFIERS");
        command
    }

    pub fn set_layout(&self, layout: &str) {
        assert!(self.command("setxkbmap").arg(layout).status().unwrap().success());
    }

    pub fn keymap(&self) -> String {
        let dump = self.command("xkbcomp").args(["-w0", &self.name, "-"]).output().unwrap().stdout;
        let dump = String::from_utf8(dump).unwrap();
        dump[dump.find("xkb_symbols").unwrap()..dump.find("xkb_geometry").unwrap()].to_owned()
    }

    pub fn daemon(&self, config: &str) -> Daemon {
        let mut home = Home::with_config(config);
        home.env.push(("DISPLAY", self.name.clone()));
        home.start_with(&["--replay", "pad", "--input", "software"])
    }

    pub fn window(&self) -> Window {
        let mut command = self.command("stdbuf");
        command.args(["-oL", "xev", "-geometry", "1280x800+0+0"]).stdout(Stdio::piped());
        let mut process = Process(command.spawn().expect("xev"));
        let lines = BufReader::new(process.0.stdout.take().unwrap()).split(b'\n');
        let (sender, events) = channel();
        std::thread::spawn(move || {
            let mut event = String::new();
            for line in lines.map_while(Result::ok) {
                let line = String::from_utf8_lossy(&line);
                if line.contains(" event, serial ") {
                    event.clear();
                }
                event += &line;
                let ends = ["XFilterEvent", ", button ", "Expose event"];
                if ends.iter().any(|end| line.contains(end)) && sender.send(event.clone()).is_err()
                {
                    break;
                }
            }
        });
        eventually("the window", || {
            events.try_recv().ok().filter(|event| event.starts_with("Expose"))
        });
        Window { _process: process, events }
    }
}

fn between<'a>(text: &'a str, start: &str, end: char) -> &'a str {
    text.split_once(start).and_then(|(_, rest)| rest.split(end).next()).unwrap_or_default()
}

impl Window {
    fn next(&self, kinds: &[&str]) -> String {
        let mut events =
            std::iter::repeat_with(|| self.events.recv_timeout(PATIENCE).expect("an X event"));
        events.find(|event| kinds.iter().any(|kind| event.starts_with(kind))).unwrap()
    }

    /// The next key and button events, like `+Shift_L +A -A -Shift_L +button5`.
    pub fn strokes(&self, count: usize) -> String {
        let strokes = (0..count).map(|_| {
            let event = self.next(&["KeyPress", "KeyRelease", "Button"]);
            let sign = if event.contains("Press event") { '+' } else { '-' };
            match between(&event, "(keysym ", ')').split_once(", ") {
                Some((_, name)) => format!("{sign}{name}"),
                None => format!("{sign}button{}", between(&event, ", button ", ',')),
            }
        });
        strokes.collect::<Vec<_>>().join(" ")
    }

    /// The next characters typed.
    pub fn text(&self, count: usize) -> String {
        let mut text = String::new();
        while text.chars().count() < count {
            let event = self.next(&["KeyPress"]);
            let bytes =
                between(between(&event, "XmbLookupString gives ", '"'), "(", ')').replace(' ', "");
            text += str::from_utf8(&hex::decode(bytes).unwrap()).unwrap();
        }
        text.replace('\r', "\n")
    }
}
