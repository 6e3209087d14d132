//! SuperWhisper's way of writing, acted out on a real folder.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{SystemTime, UNIX_EPOCH};

use rustix::process::Signal;
use serde_json::json;

use crate::common::{Daemon, Home, eventually, until};

const COMMAND: &str = "Shortcut Remote command";
const CONFIG: &str = "keys.K11.do = 'voice'\nvoice.agent = ['cat']";

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs()
}

struct App {
    folder: &'static str,
    last: AtomicU64,
}

impl App {
    /// With stand-ins for macOS's `open` and `defaults`.
    fn install(home: &Home, folder: &'static str) -> App {
        home.write("activeModeKey", "notes & more");
        home.program("defaults", r#"cat "$HOME/$3""#);
        home.program("open", r#"echo "$*" >>"$HOME/links""#);
        App { folder, last: AtomicU64::new(0) }
    }

    /// The folder, then the audio, then a placeholder.
    fn begin(&self, home: &Home, mode: &str) -> String {
        let name = now().max(self.last.load(Ordering::Relaxed) + 1);
        self.last.store(name, Ordering::Relaxed);
        let recording = format!("{}/{name}", self.folder);
        home.write(&format!("{recording}/output.wav"), "RIFF");
        write(home, &recording, mode, "", 0);
        recording
    }
}

fn write(home: &Home, recording: &str, mode: &str, text: &str, duration: u32) {
    let meta = json!({"modeName": mode, "rawResult": format!(" {text}"), "result": text, "duration": duration});
    home.write(&format!("{recording}/meta.json"), &meta.to_string());
}

fn await_links(home: &Home, expected: &[&str]) {
    let lines = || {
        home.read("links")
            .lines()
            .map(|line| line.replace("-g superwhisper://", ""))
            .collect::<Vec<_>>()
    };
    until("the links", || lines().len() >= expected.len());
    assert_eq!(lines(), expected);
    std::fs::remove_file(home.path("links")).unwrap();
}

fn await_voice(daemon: &Daemon, listening: &str) -> String {
    let voice = eventually(listening, || {
        Some(daemon.get("get_status")["voice"].take()).filter(|it| it["listening"] == listening)
    });
    voice["notice"].as_str().unwrap_or_default().to_owned()
}

const START: [&str; 2] = ["mode?key=custom", "record"];
const RESTORE: [&str; 1] = ["mode?key=notes%20%26%20more"];

#[test]
fn only_a_new_finished_command_runs_and_only_once() {
    let home = Home::with_config(CONFIG);
    let app = App::install(&home, "superwhisper/recordings");
    let before = app.begin(&home, COMMAND);
    let daemon = home.start();
    let home = &daemon.home;
    let mut events = daemon.events();
    write(home, &before, COMMAND, "was there at the start", 900);
    (1..300).for_each(|age| {
        write(home, &format!("{}/{}", app.folder, now() - 3600 - age), COMMAND, "synced", 900)
    });
    write(home, &app.begin(home, "Default"), "Default", "ordinary dictation", 900);

    let recording = app.begin(home, COMMAND);
    home.write(
        &format!("{recording}/meta.json"),
        r#"{"modeName": "Shortcut Remote command", "rawResult": "half"#,
    );
    std::thread::sleep(std::time::Duration::from_millis(300));
    write(home, &recording, COMMAND, "a secret wish", 900);
    assert_eq!(events.next("voice_command_done")["response"], "a secret wish");
    write(home, &recording, COMMAND, "a model's rewrite", 900);
    write(home, &app.begin(home, COMMAND), COMMAND, "the next", 900);
    let next = events.next("voice_command_done");
    assert_eq!((&next["id"], &next["response"]), (&json!(2), &json!("the next")));
    assert!(!home.read("log").contains("secret"));
}

#[test]
fn meta_json_as_windows_saves_it_reads_the_same_or_names_the_cause() {
    let home = Home::with_config(CONFIG);
    let app = App::install(&home, "superwhisper/recordings");
    let daemon = home.start();
    let home = &daemon.home;
    let mut events = daemon.events();
    let saved = format!("\u{feff}{:#}\n", json!({"modeName": COMMAND, "rawResult": "grüß dich"}))
        .replace('\n', "\r\n");
    home.write(&format!("{}/meta.json", app.begin(home, COMMAND)), &saved);
    assert_eq!(events.next("voice_command_done")["response"], "grüß dich");
    let wide: Vec<u8> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(home.path(&app.begin(home, COMMAND)).join("meta.json"), wide).unwrap();
    until("the cause", || home.read("log").contains("meta.json is not read: it is not UTF-8"));
}

#[test]
fn the_folder_is_found_wherever_it_is_even_if_it_appears_later() {
    for folder in [
        "superwhisper/recordings",
        "Documents/superwhisper/recordings",
        "moved/superwhisper/recordings",
        "named/here",
    ] {
        let mut home = Home::with_config(CONFIG);
        let app = App::install(&home, folder);
        home.write("appFolderDirectory", &home.path("moved").display().to_string());
        home.env.push(("SW_VOICE_MODE_NAME", "Pad".into()));
        if folder == "named/here" {
            home.env.push(("SW_RECORDINGS_DIR", home.path(folder).display().to_string()));
        }
        let daemon = home.start();
        let mut events = daemon.events();
        write(&daemon.home, &app.begin(&daemon.home, "pad"), "pad", folder, 900);
        assert_eq!(events.next("voice_command_done")["response"], folder);
    }
}

fn installed() -> (Daemon, App) {
    let home = Home::with_config(CONFIG);
    let app = App::install(&home, "superwhisper/recordings");
    home.write("superwhisper/settings/settings.json", "{}");
    (home.start(), app)
}

fn begin_by_key(daemon: &mut Daemon, app: &App) -> String {
    daemon.tap(11);
    await_links(&daemon.home, &START);
    let recording = app.begin(&daemon.home, COMMAND);
    await_voice(daemon, "recording");
    recording
}

#[test]
fn k11_always_puts_the_mode_back_and_never_toggles_on_a_guess() {
    let (mut daemon, app) = installed();
    let mut events = daemon.events();
    let recording = begin_by_key(&mut daemon, &app);
    daemon.tap(11);
    await_links(&daemon.home, &["record"]);
    daemon.tap(11);
    await_voice(&daemon, "transcribing");
    write(&daemon.home, &recording, COMMAND, "spoken", 900);
    assert_eq!(events.next("voice_command_done")["response"], "spoken");
    await_links(&daemon.home, &RESTORE);
    assert_eq!(await_voice(&daemon, "idle"), "");

    // Each of these is ended in the app, so the next press must start and not stop.
    type End = fn(&Home, &str);
    let endings: [(End, &str); 3] = [
        (|home, recording| write(home, recording, COMMAND, "", 900), "Nothing was heard"),
        (|home, recording| std::fs::remove_dir_all(home.path(recording)).unwrap(), "cancelled"),
        (|home, recording| write(home, recording, "Email", "text", 900), "mode `Email`"),
    ];
    for (end, notice) in endings {
        let recording = begin_by_key(&mut daemon, &app);
        end(&daemon.home, &recording);
        await_links(&daemon.home, &RESTORE);
        assert!(await_voice(&daemon, "idle").contains(notice));
    }
    assert_eq!(daemon.get("get_status")["voice"]["last"]["id"], 1);
}

#[test]
fn k11_leaves_another_dictation_alone_and_gives_up_on_an_app_that_does_not_record() {
    let (mut daemon, app) = installed();
    let mut events = daemon.events();
    daemon.tap(11);
    await_links(&daemon.home, &[&START[..], &RESTORE].concat());
    events.through(|event| event["notice"].to_string().contains("did not begin to record"));

    app.begin(&daemon.home, "Default");
    write(
        &daemon.home,
        &app.begin(&daemon.home, COMMAND),
        COMMAND,
        "shows that both were seen",
        900,
    );
    events.next("voice_command_done");
    daemon.tap(11);
    events.through(|event| event["notice"].to_string().contains("busy with another dictation"));
    assert_eq!(daemon.home.read("links"), "");
}

#[test]
fn the_mode_comes_back_after_a_stop_and_after_a_crash() {
    let (mut daemon, app) = installed();
    let cut_off = begin_by_key(&mut daemon, &app);
    let home = daemon.end(Signal::TERM);
    await_links(&home, &RESTORE);

    // The app is still recording, so its link would stop that and start nothing.
    let mut daemon = home.start();
    let mut events = daemon.events();
    let mut settle = |home: &Home| {
        write(home, &app.begin(home, COMMAND), COMMAND, "shows that all before it was seen", 900);
        assert!(events.next("voice_command_done")["response"].to_string().contains("shows"));
    };
    settle(&daemon.home);
    daemon.tap(11);
    until("the refusal", || await_voice(&daemon, "idle").contains("busy"));
    write(&daemon.home, &cut_off, COMMAND, "too late", 900);
    settle(&daemon.home);
    begin_by_key(&mut daemon, &app);
    until("the saved mode", || daemon.home.read("voice.json").contains("notes"));
    let daemon = daemon.end(Signal::KILL).start();
    await_links(&daemon.home, &RESTORE);
}

#[test]
fn a_recording_that_a_late_press_started_is_stopped_and_never_runs() {
    let (mut daemon, app) = installed();
    let mut events = daemon.events();
    let meant = begin_by_key(&mut daemon, &app);
    daemon.tap(11);
    await_links(&daemon.home, &["record"]);
    let stray = app.begin(&daemon.home, COMMAND);
    await_links(&daemon.home, &["record"]);
    write(&daemon.home, &stray, COMMAND, "room talk", 900);
    write(&daemon.home, &meant, COMMAND, "meant", 900);
    await_links(&daemon.home, &RESTORE);
    write(&daemon.home, &app.begin(&daemon.home, COMMAND), COMMAND, "last", 900);
    assert_eq!(
        [(); 2].map(|()| events.next("voice_command_done")["response"].take()),
        ["meant", "last"]
    );
}
