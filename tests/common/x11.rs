//! An X server of the test's own, and a real window on it that says what it received.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, channel};

use x11rb::connection::{Connection, RequestConnection};
use x11rb::protocol::xproto::{
    ConnectionExt, CreateWindowAux, EventMask, ImageFormat, WindowClass,
};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::rust_connection::RustConnection;

use super::board::{Board, Desk, Model};
use super::stage::Picture;
use super::{Daemon, Home, PATIENCE, Process, eventually};

pub struct Display {
    pub name: String,
    pub server: Process,
}

/// `xev`, which reads keys through Xlib as any program does.
pub struct Window {
    pub process: Process,
    events: Receiver<String>,
}

impl Display {
    pub fn start() -> Display {
        Display::start_with(&[])
    }

    /// For a Wayland session on a system without an X server.
    pub fn absent() -> Display {
        Display { name: String::new(), server: Process(Command::new("true").spawn().unwrap()) }
    }

    pub fn start_with(args: &[&str]) -> Display {
        let mut command = Command::new("Xvfb");
        // No repeat, so that a slow test sees no extra presses.
        command
            .args(["-displayfd", "1", "-noreset", "-r", "-screen", "0", "1280x800x24"])
            .args(args);
        let mut server =
            Process(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("Xvfb"));
        Display { name: format!(":{}", server.first_line()), server }
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env("DISPLAY", &self.name).env("LC_ALL", "C.UTF-8").env_remove("XMODIFIERS");
        command
    }

    pub fn run(&self, program: &str, args: &[&str]) {
        let output = self.command(program).args(args).output().expect(program);
        assert!(output.status.success(), "{output:?}");
    }

    pub fn set_layout(&self, layout: &str) {
        self.run("setxkbmap", &[layout]);
    }

    /// Two monitors, which leave the bottom right corner uncovered.
    pub fn split(&self) {
        self.run("xrandr", &["--setmonitor", "*main", "800/200x800/200+0+0", "screen"]);
        self.run("xrandr", &["--setmonitor", "side", "480/120x500/120+800+0", "none"]);
    }

    pub fn connect(&self) -> (RustConnection, u32) {
        let (server, screen) = RustConnection::connect(Some(&self.name)).unwrap();
        let root = server.setup().roots[screen].root;
        (server, root)
    }

    /// On Xvfb's own keyboard, which is another device than XTEST's, as a real keyboard is.
    pub fn person_sets(&self, keycode: u8, down: bool) {
        const KEYBOARD: u8 = 7;
        let (server, root) = self.connect();
        let input = server.extension_information("XInputExtension").unwrap().unwrap();
        let kind = input.first_event + if down { 1 } else { 2 };
        server.xtest_fake_input(kind, keycode, 0, root, 0, 0, KEYBOARD).unwrap().check().unwrap();
    }

    /// With Xvfb's own mouse, wherever the pointer is.
    pub fn person_clicks(&self) {
        const MOUSE: u8 = 6;
        let (server, root) = self.connect();
        let input = server.extension_information("XInputExtension").unwrap().unwrap();
        for kind in [3, 4].map(|offset| input.first_event + offset) {
            server.xtest_fake_input(kind, 1, 0, root, 0, 0, MOUSE).unwrap().check().unwrap();
        }
    }

    pub fn person_taps(&self, keycodes: &[u8]) {
        keycodes.iter().for_each(|&keycode| self.person_sets(keycode, true));
        keycodes.iter().rev().for_each(|&keycode| self.person_sets(keycode, false));
    }

    pub fn pointer(&self) -> [i32; 2] {
        let (server, root) = self.connect();
        let at = server.query_pointer(root).unwrap().reply().unwrap();
        [at.root_x.into(), at.root_y.into()]
    }

    /// All that the person sees.
    pub fn picture(&self) -> Picture {
        let (server, root) = self.connect();
        let size = server.get_geometry(root).unwrap().reply().unwrap();
        let image =
            server.get_image(ImageFormat::Z_PIXMAP, root, 0, 0, size.width, size.height, !0);
        let bytes = image.unwrap().reply().unwrap().data;
        let pixels = bytes.as_chunks().0.iter().map(|&[blue, green, red, _]| [red, green, blue]);
        Picture { width: size.width.into(), pixels: pixels.collect() }
    }

    /// Fills an area of the bare desktop with the red, green and blue of each of its pixels.
    pub fn paint(
        &self,
        [left, top, width, height]: [u16; 4],
        colour: impl Fn(u32, u32) -> [u8; 3],
    ) {
        let (server, root) = self.connect();
        let pen = server.generate_id().unwrap();
        server.create_gc(pen, root, &<_>::default()).unwrap();
        for y in 0..height {
            let pixels = (0..width).map(|x| colour(x.into(), y.into()));
            let row: Vec<u8> =
                pixels.flat_map(|[red, green, blue]| [blue, green, red, 0]).collect();
            let x = left as i16;
            let y = (top + y) as i16;
            server
                .put_image(ImageFormat::Z_PIXMAP, root, pen, width, 1, x, y, 0, 24, &row)
                .unwrap();
        }
        server.get_input_focus().unwrap().reply().unwrap();
    }

    /// With a board that moves this display's pointer through an acceleration curve.
    pub fn with_board(&self, input: &str) -> (Daemon, Board) {
        let model = Model { desk: Some(Desk::accelerated(&self.name)), ..Model::default() };
        let mut home = Home::new();
        if input != "software" {
            return home.with_board(model, input);
        }
        home.env.push(("DISPLAY", self.name.clone()));
        let unused = Board::plug(home.path("board"), model);
        (home.start_with(&["--replay", "pad", "--input", input]), unused)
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

    /// A window whose key events arrive on the returned connection.
    pub fn bare_window(&self) -> RustConnection {
        let (x, root) = self.connect();
        let window = x.generate_id().unwrap();
        let keys = CreateWindowAux::new().event_mask(EventMask::KEY_PRESS | EventMask::KEY_RELEASE);
        x.create_window(0, window, root, 0, 0, 1280, 800, 0, WindowClass::INPUT_OUTPUT, 0, &keys)
            .unwrap();
        x.map_window(window).unwrap().check().unwrap();
        x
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
        Window { process, events }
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

    /// The next key presses with their modifiers and keycodes, like `37:Control_L ctrl+29:y`.
    pub fn presses(&self, count: usize) -> String {
        let presses = (0..count).map(|_| {
            let event = self.next(&["KeyPress"]);
            let state = u16::from_str_radix(between(&event, "state 0x", ','), 16).unwrap();
            let held =
                [(1, "shift+"), (4, "ctrl+")].map(|it| if state & it.0 == 0 { "" } else { it.1 });
            let name = between(&event, "(keysym ", ')').split_once(", ").unwrap().1;
            format!("{}{}:{name}", held.concat(), between(&event, "keycode ", ' '))
        });
        presses.collect::<Vec<_>>().join(" ")
    }

    /// The next button event must be `stroke`, like `+1`, within a pixel of `place`.
    #[track_caller]
    pub fn expect_button(&self, stroke: &str, place: [i32; 2]) {
        let event = self.next(&["Button"]);
        let sign = if event.starts_with("ButtonPress") { '+' } else { '-' };
        assert_eq!(format!("{sign}{}", between(&event, ", button ", ',')), stroke);
        let at = between(&event, "root:(", ')').split(',').map(|axis| axis.parse::<i32>().unwrap());
        assert!(at.zip(place).all(|(is, wanted)| (is - wanted).abs() <= 1), "{event}");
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
