//! Tests each system's back end against its stock text editor, whose saved file shows what arrived.
//! They take over the keyboard, so they run only where PADHELM_TEST_DESKTOP is set.

use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use super::*;
use crate::geometry::{Point, Rect, monitor_at};
use crate::keys::{Button, Chord, Direction};

struct TestEditor {
    child: Child,
    file: PathBuf,
    id: WindowId,
}

struct TestDesktop {
    screen: Box<dyn Screen>,
    injector: Box<dyn Injector>,
    folder: tempfile::TempDir,
}

#[track_caller]
fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        match attempt() {
            Some(outcome) => return outcome,
            None => {
                assert!(began.elapsed() < Duration::from_secs(60), "gave up waiting for {what}")
            }
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

impl Drop for TestEditor {
    fn drop(&mut self) {
        _ = (self.child.kill(), self.child.wait());
    }
}

impl TestDesktop {
    fn new() -> TestDesktop {
        std::env::var("PADHELM_TEST_DESKTOP").expect("a desktop that is the tests' own");
        let folder = private_temp_dir().unwrap();
        let injector = open_injector(&folder.path().join("grant")).unwrap();
        TestDesktop { screen: os::open_screen().unwrap(), injector, folder }
    }

    fn find(&mut self, predicate: impl Fn(&Window) -> bool) -> Option<Window> {
        self.screen.windows().unwrap().into_iter().find(predicate)
    }

    fn open(&mut self, name: &str, text: &str) -> TestEditor {
        let file = self.folder.path().join(name).with_extension("txt");
        std::fs::write(&file, text).unwrap();
        let editor = self_test_editor(&file).unwrap();
        // Now and then Wine fails to start a process.
        let child =
            eventually("the editor", || Command::new(&editor[0]).args(&editor[1..]).spawn().ok());
        let id = eventually(name, || self.find(|it| it.title.contains(name) && it.is_shown)).id;
        let editor = TestEditor { child, file, id };
        self.raise(&editor);
        editor
    }

    fn raise(&mut self, editor: &TestEditor) -> Window {
        self.screen.activate(editor.id).unwrap();
        eventually("the focus", || self.find(|it| it.id == editor.id && it.has_focus))
    }

    fn press(&mut self, chord: &str) {
        let codes = self.injector.resolve(chord.parse::<Chord>().unwrap().keys()).unwrap();
        self.injector
            .send(&tap_strokes(&codes.concat()))
            .and_then(|()| self.injector.sync())
            .unwrap();
    }

    fn type_text(&mut self, text: &str) {
        self.injector.check(&super::InputRequirement::Text(text.to_owned())).unwrap();
        for (at, c) in text.char_indices() {
            while let Err(super::InputError::Busy(_)) = self.injector.prepare_text(&text[at..], 1) {
                std::thread::sleep(super::BusyReason::POLL_INTERVAL);
            }
            self.injector.type_text(&c.to_string()).and_then(|()| self.injector.sync()).unwrap();
        }
    }

    fn move_pointer(&mut self, place: Point) {
        self.injector.move_to(place).and_then(|()| self.injector.sync()).unwrap();
    }

    fn click(&mut self, place: Point) {
        self.move_pointer(place);
        // Wine may mistake the X pointer's previous position for a newer one.
        self.stable_capture(Rect::at(Point::ZERO, place));
        self.move_pointer(place);
        self.injector
            .send(&tap_strokes(&[InputCode::Button(Button::Left)]))
            .and_then(|()| self.injector.sync())
            .unwrap();
    }

    fn save(&mut self, editor: &TestEditor, mark: &str) -> String {
        let changed_at = || editor.file.metadata().and_then(|it| it.modified()).ok();
        let before = changed_at();
        self.press("primary+s");
        // Notepad cannot save a file that is open for reading, so wait before opening it.
        eventually("the saving", || changed_at().filter(|&now| Some(now) != before));
        let text = || {
            String::from_utf8_lossy(&std::fs::read(&editor.file).unwrap_or_default())
                .replace(['\r', '\u{feff}'], "")
        };
        eventually("the saved file", || Some(text()).filter(|text| text.contains(mark)))
    }

    /// Captures `area` once it has been drawn and has stopped changing.
    fn stable_capture(&mut self, area: Rect) -> Vec<u8> {
        let mut last = Vec::new();
        eventually("a steady picture", || {
            std::thread::sleep(Duration::from_millis(150));
            let now = self.screen.capture(area).unwrap();
            (std::mem::replace(&mut last, now.clone()) == now && now.iter().any(|&it| it != now[0]))
                .then_some(now)
        })
    }
}

#[test]
#[ignore = "tools/rig platforms"]
fn text_of_any_script_and_shortcuts_arrive_in_order() {
    let mut desktop = TestDesktop::new();
    let editor = desktop.open("typing", "\u{feff}old");
    desktop.press("primary+a");
    desktop.type_text("Grüße, \"Łódź\" 日本 5 €\n\tZ?x");
    ["backspace", "left", "shift+y"].into_iter().for_each(|chord| desktop.press(chord));
    assert_eq!(desktop.save(&editor, "Y"), "Grüße, \"Łódź\" 日本 5 €\n\tZY?");
}

#[test]
#[ignore = "tools/rig platforms"]
fn windows_are_listed_raised_and_hit_where_they_are() {
    let mut desktop = TestDesktop::new();
    let editors = ["first", "second"].map(|name| desktop.open(name, ""));
    for (editor, other) in [(&editors[0], &editors[1]), (&editors[1], &editors[0])] {
        let mark = desktop.screen.focus_token().unwrap();
        let window = desktop.raise(editor);
        assert_ne!(desktop.screen.focus_token().unwrap(), mark);
        assert!(!desktop.find(|it| it.id == other.id).unwrap().has_focus);
        assert_eq!(
            (window.kind, window.is_minimized, window.is_elevated),
            (WindowKind::Normal, false, false)
        );
        assert!(window.executable.is_some() && !window.app.is_empty(), "{window:?}");
        assert_eq!(window.content.intersection(window.area), Some(window.content));
        let middle = window.content.centre();
        assert!(monitor_at(&desktop.screen.monitors().unwrap(), middle).is_some());
        eventually("it to be on top", || {
            let is_on_top = desktop.screen.window_at(middle).unwrap() == Some(editor.id);
            // Under Wine, a window that has only just been shown can still rise over this one.
            if cfg!(windows) && !is_on_top {
                desktop.raise(editor);
            }
            is_on_top.then_some(())
        });
        assert_ne!(
            desktop.screen.ping(&[&window], Duration::from_secs(30)).unwrap(),
            [Some(false)]
        );
        assert!(!desktop.screen.is_lock_screen_shown().unwrap());
        desktop.type_text(&editor.id.to_string());
        assert_eq!(desktop.save(editor, &editor.id.to_string()), editor.id.to_string());
    }
}

#[test]
#[ignore = "tools/rig platforms"]
fn the_pointer_clicks_and_scrolls_where_it_is_sent_and_pictures_show_it() {
    let mut desktop = TestDesktop::new();
    let lines: String = (0..500).map(|line| format!("{line}\n")).collect();
    let editor = desktop.open("pointing", &lines);
    let content = desktop.raise(&editor).content;
    let numbers = Rect { y: content.centre().y, width: 80, height: 100, ..content };
    let before = desktop.stable_capture(numbers);
    assert_eq!(before.len() as i64, numbers.pixel_count() * 4);

    let line_clicked = |desktop: &mut TestDesktop, place: Point, mark: &str| {
        desktop.click(place);
        // A window manager may hold a click back, and let keys overtake it.
        desktop.stable_capture(numbers);
        assert!(desktop.screen.pointer().unwrap().is_none_or(|at| at == place));
        desktop.type_text(mark);
        let saved = desktop.save(&editor, mark);
        saved.lines().position(|line| line.ends_with(mark)).unwrap()
    };
    let upper = line_clicked(&mut desktop, content.centre(), "a");
    let lower = line_clicked(&mut desktop, content.centre() + Point::new(0, 100), "b");
    assert!(upper > 0 && (upper + 3..upper + 12).contains(&lower), "{upper} {lower}");
    desktop.injector.scroll(Direction::Down, 20).and_then(|()| desktop.injector.sync()).unwrap();
    eventually("the scrolling", || (desktop.stable_capture(numbers) != before).then_some(()));
    assert!(line_clicked(&mut desktop, content.centre(), "c") > lower);
}

#[test]
#[ignore = "tools/rig platforms"]
fn the_tree_has_the_text_where_the_window_is() {
    let mut desktop = TestDesktop::new();
    let editor = desktop.open("reading", "needle");
    let window = desktop.raise(&editor);
    let (mut elements, field) = eventually("the text", || {
        let mut elements = open_elements(&window, window.pid?).ok()?;
        let tree = elements.tree(&window, super::RefreshScope::Visible).ok()?;
        let field =
            tree.elements.iter().find(|it| it.value.as_deref() == Some("needle"))?.handle.clone();
        Some((elements, field))
    });
    let window = desktop.raise(&editor);
    let area = elements.bounds(&window, &[field]).unwrap()[0].unwrap();
    assert!(area.contains(window.content.centre()), "{area} in {}", window.content);
    assert_eq!(area.intersection(window.content.inflate(1)), Some(area));
}
