//! Text arrives exactly, or the call fails before the first character.

use std::thread::{scope, sleep};
use std::time::Duration;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::common::apps::{letter_text, saved_cells};
use crate::common::site::Site;
use crate::common::stage::{Stage, assert_has};
use crate::common::{Process, eventually, until};

const GREEK: &str = "Ξεσκεπάζω την ψυχοφθόρα βδελυγμία, και φεύγω για το σπίτι";
/// Writer's AutoCorrect has a rule for each of these.
const TEMPTING: &str = r#"teh "quoted" 1/2 -- (c) it's... TWo"#;
const LAYOUTS: [&str; 5] = ["us", "de", "fr", "ru", "us,ru"];
/// With six apps, five layouts and an input method, 28 make 1,008 strings.
fn strings_each() -> usize {
    std::env::var("PADHELM_STRINGS_EACH").map_or(7, |count| count.parse().unwrap())
}
const CONTROL_SHIFT: [u8; 2] = [37, 50];
const SHIFT_SPACE: [u8; 2] = [50, 65];
const UNDER_IBUS: [(&str, &str); 3] =
    [("GTK_IM_MODULE", "ibus"), ("QT_IM_MODULE", "ibus"), ("XMODIFIERS", "@im=ibus")];

struct Ibus<'a>(&'a Stage, #[expect(dead_code, reason = "it ends with the test")] Process);

impl Ibus<'_> {
    /// With the daemon's home, as on a real desktop.
    fn start(stage: &Stage) -> Ibus<'_> {
        let mut daemon = stage
            .daemon
            .home
            .prepare("ibus-daemon", &["--panel=disable", "--config=/usr/libexec/ibus-memconf"]);
        daemon.stderr(std::process::Stdio::null());
        let ibus = Ibus(stage, Process(daemon.spawn().unwrap()));
        ibus.choose("xkb:us::eng");
        ibus
    }

    fn choose(&self, engine: &str) {
        let line = format!(
            "gdbus call -a \"$(ibus address)\" -d org.freedesktop.IBus -o /org/freedesktop/IBus \
             -m org.freedesktop.IBus.SetGlobalEngine {engine}"
        );
        let home = &self.0.daemon.home;
        until("IBus", || home.prepare("sh", &["-c", &line]).output().unwrap().status.success());
    }
}

fn stage() -> Stage {
    let config = format!("keys.K3 = {{ text = {} }}", json!(format!("{GREEK} {TEMPTING}|")));
    let mut stage = Stage::with_variables(&config, &UNDER_IBUS);
    let config_home = stage.daemon.home.path(".config").display().to_string();
    stage.session.env.push(("XDG_CONFIG_HOME", config_home));
    stage
}

/// Types the seeded strings under each layout and under Hangul. Returns what was reported as typed,
/// and the one letter that the person typed.
fn type_all(stage: &Stage, ibus: &Ibus, window: &Value, seed: u8, end: &str) -> String {
    let word = "[!-~]{1,8}|[a-zA-Z]{1,8}|[À-ÖØ-öø-ž]{1,6}|[Α-Ρά-ώ]{1,9}|[А-яё]{1,9}|[ぁ-ゖ一-龥]{1,5}|[가-힣]{1,4}|[א-ת]{1,5}|[€—“”…→😀👍]";
    let strings = prop::collection::vec(word, 1..7).prop_map(|words| words.join(" ") + end);
    let dice = proptest::test_runner::TestRng::from_seed(<_>::default(), &[seed; 32]);
    let mut runner = TestRunner::new_with_rng(<_>::default(), dice);
    let display = &stage.session.display;
    let mut typed = String::new();
    for layout in LAYOUTS.into_iter().chain(["hangul"]) {
        let keys = if layout == "hangul" { "us" } else { layout };
        display.run("setxkbmap", &[keys, "-option", "", "-option", "grp:ctrl_shift_toggle"]);
        if layout == "us,ru" {
            display.person_taps(&CONTROL_SHIFT);
        } else if layout == "hangul" {
            ibus.choose("hangul");
            sleep(Duration::from_secs(1));
            // The letter shows that the input method is really on, and the space ends its syllable.
            for keys in [&SHIFT_SPACE[..], &[43], &[65]] {
                display.person_taps(keys);
                sleep(Duration::from_millis(300));
            }
            typed += "ㅗ ";
        }
        for index in 0..strings_each() {
            let text = strings.new_tree(&mut runner).unwrap().current();
            // Naming the window takes another path, and longer.
            let window = (index % 7 == 6).then_some(window);
            stage.agent.did("type_text", json!({"text": text, "newlines": true, "window": window}));
            typed += &text;
        }
    }
    typed
}

#[track_caller]
fn assert_same(arrived: &str, typed: &str) {
    let pieces = |text: &str| text.split(['\n', '|']).map(str::to_owned).collect::<Vec<_>>();
    for (arrived, typed) in pieces(arrived).iter().zip(pieces(typed)) {
        assert_eq!(*arrived, typed);
    }
    assert_eq!(arrived, typed);
}

fn in_browser(open: fn(&Stage, &str, Option<&str>) -> Value, seed: u8) {
    let stage = stage();
    let site = Site::serve("article.html");
    let ibus = Ibus::start(&stage);
    let window = open(&stage, &site.url, None);
    stage.agent.did("type_text", json!({"window": window, "target": "Notes field", "text": "go "}));
    let typed = type_all(&stage, &ibus, &window, seed, "\n");
    stage.agent.did("press_key", json!({"chord": "f2"}));
    assert_same(&site.next(), &format!("go {typed}"));
}

fn in_form(toolkit: &str, seed: u8) {
    let stage = stage();
    let ibus = Ibus::start(&stage);
    let mut app = stage.form(toolkit, "Form");
    let typed = type_all(&stage, &ibus, &json!("Form"), seed, "|");
    assert_same(app.order("send")[0]["name"].as_str().unwrap(), &typed);
}

#[test]
#[ignore = "tools/rig apps"]
fn seeded_strings_arrive_in_chromium() {
    in_browser(Stage::chromium, 1);
}

#[test]
#[ignore = "tools/rig apps"]
fn seeded_strings_arrive_in_firefox() {
    in_browser(Stage::firefox, 2);
}

#[test]
#[ignore = "tools/rig apps"]
fn firefox_under_ibus_loses_no_letter_that_repeats() {
    let stage = stage();
    let site = Site::serve("article.html");
    let _ibus = Ibus::start(&stage);
    let window = stage.firefox(&site.url, None);
    let text = "llll ёёёё abab ".repeat(40);
    stage.agent.did("type_text", json!({"window": window, "target": "Notes field", "text": "go "}));
    stage.agent.did("type_text", json!({"text": text}));
    stage.agent.did("press_key", json!({"chord": "f2"}));
    assert_eq!(site.next(), format!("go {text}"));
}

#[test]
#[ignore = "tools/rig apps"]
fn seeded_strings_arrive_in_gtk() {
    in_form("gtk3", 3);
}

#[test]
#[ignore = "tools/rig apps"]
fn seeded_strings_arrive_in_qt() {
    in_form("qt", 4);
}

#[test]
#[ignore = "tools/rig apps"]
fn seeded_strings_arrive_in_mousepad() {
    let stage = stage();
    let ibus = Ibus::start(&stage);
    let window = stage.mousepad("");
    let typed = type_all(&stage, &ibus, &window, 5, "\n");
    assert_same(&stage.save(&window, "note.txt", |text| text.ends_with('\n')), &typed);
}

#[test]
#[ignore = "tools/rig apps"]
fn seeded_strings_arrive_in_writer() {
    let stage = stage();
    let ibus = Ibus::start(&stage);
    let window = stage.writer(&[String::new()]);
    let typed = type_all(&stage, &ibus, &window, 6, "\n");
    assert_same(&letter_text(&stage.save_letter(&window)), &typed);
}

#[test]
#[ignore = "tools/rig apps"]
fn the_pad_and_an_agent_write_one_letter_and_autocorrect_changes_nothing() {
    let mut stage = stage();
    let window = stage.writer(&["Old".to_owned(), "draft".to_owned()]);
    stage.agent.did("press_key", json!({"window": window, "chord": "ctrl+a"}));
    stage.daemon.tap(3);
    stage.agent.wait(json!({"window": window, "containing": "TWo|"}));
    let typed = stage.agent.did("type_text", json!({"window": window, "text": TEMPTING}));
    assert_eq!(typed["verified"], true, "{typed}");
    stage.agent.did("type_text", json!({"text": "\nteh\tline", "newlines": true, "tabs": true}));
    stage.agent.did("type_text", json!({"text": " adn"}));
    stage.agent.did("type_text", json!({"text": "\tend", "tabs": true}));
    let expected = format!("{GREEK} {TEMPTING}|{TEMPTING}\nteh\tline adn\tend");
    assert_eq!(letter_text(&stage.save_letter(&window)), expected);
}

#[test]
#[ignore = "tools/rig apps"]
fn a_tab_after_a_bullet_indents_the_item() {
    let stage = Stage::usual();
    let window = stage.writer_with("<text:p/>");
    stage.agent.did("press_key", json!({"window": window, "chord": "shift+f12"}));
    let text = json!({"window": window, "text": "one\n\ttwo", "newlines": true, "tabs": true});
    stage.agent.did("type_text", text);
    let saved = stage.save_letter(&window);
    assert_eq!(saved.matches("</text:list>").count(), 2);
    assert_eq!(letter_text(&saved), "one\ntwo");
}

#[test]
#[ignore = "tools/rig apps"]
fn in_writers_table_a_tab_leads_to_the_next_cell() {
    tabs_lead_through_a_table(&Stage::usual());
}

/// Opens a row of a plain cell, a list item, a heading and a plain cell, with the caret in the first.
fn writer_with_a_row(stage: &Stage) -> Value {
    let list = "<text:list><text:list-item><text:p/></text:list-item></text:list>";
    let heading = r#"<text:h text:outline-level="1"/>"#;
    let cells = ["<text:p/>", list, heading, "<text:p/>"]
        .map(|it| format!("<table:table-cell>{it}</table:table-cell>"))
        .concat();
    let window = stage.writer_with(&format!(
        r#"<text:p>Sums</text:p><table:table><table:table-column table:number-columns-repeated="4"/>
        <table:table-row>{cells}</table:table-row></table:table><text:p>end</text:p>"#
    ));
    stage.agent.did("press_key", json!({"window": window, "chord": "down"}));
    window
}

pub fn tabs_lead_through_a_table(stage: &Stage) {
    let window = writer_with_a_row(stage);
    let rows = [["teh", "Item", "Name", "1/2"], ["(c)", "One", "Two", "three"]];
    let text = rows.concat().join("\t");
    stage.agent.did("type_text", json!({"window": window, "text": text, "tabs": true}));
    let saved = stage.save_letter(&window).replace("text:h", "text:p");
    assert_eq!(saved_cells(&saved), rows);
}

#[test]
#[ignore = "tools/rig apps"]
fn text_stops_at_a_tab_that_does_not_leave_its_cell() {
    let stage = Stage::usual();
    let window = writer_with_a_row(&stage);
    let text = json!({"window": window, "text": "Müller\tItem\t\tlast", "tabs": true});
    let answer = stage.agent.envelope("type_text", text);
    assert!(answer["error"].to_string().contains("stayed in the same cell"), "{answer}");
    let saved = stage.save_letter(&window).replace("text:h", "text:p");
    assert_eq!(saved_cells(&saved), [["Müller", "Item", "", ""]]);
}

#[test]
#[ignore = "tools/rig apps"]
fn a_browser_that_lags_and_stalls_gets_every_foreign_letter() {
    let config = format!("keys.K3 = {{ text = '{GREEK}' }}\nkeys.K4 = 'f2'");
    let mut stage = Stage::with_variables(&config, &[]);
    let site = Site::serve("article.html");
    let window = stage.chromium(&format!("{}#busy", site.url), None);
    stage.agent.did("type_text", json!({"window": window, "target": "Notes field", "text": GREEK}));
    let pid = stage.agent.window("Article")["pid"].to_string();
    scope(|threads| {
        threads.spawn(|| {
            for signal in ["-STOP", "-CONT"].repeat(8) {
                std::process::Command::new("kill").args([signal, &pid]).status().unwrap();
                sleep(Duration::from_millis(if signal == "-STOP" { 400 } else { 30 }));
            }
        });
        [3, 3, 4].into_iter().for_each(|key| stage.daemon.tap(key));
    });
    assert_eq!(site.next(), GREEK.repeat(3));

    let cut = json!({"window": window, "target": "Code field", "text": "abcdef"});
    assert_has(&stage.agent.refused("not_taken", "type_text", cut)["message"], "='abc'");
}

#[test]
#[ignore = "tools/rig apps"]
fn an_input_method_is_passed_by_or_else_nothing_is_typed() {
    let stage = stage();
    let ibus = Ibus::start(&stage);
    let mut app = stage.form("gtk3", "Form");
    let mut typed = String::new();
    let text = json!({"text": "haa nihao, 1 é."});
    for engine in ["libpinyin", "m17n:hi:itrans", "Unikey"] {
        ibus.choose(engine);
        stage.agent.did("type_text", text.clone());
        typed += text["text"].as_str().unwrap();
        eventually(engine, || (app.order("send")[0]["name"] == typed).then_some(()));
    }
    ibus.choose("table:cangjie5");
    assert_has(&stage.agent.refused("refused", "type_text", text.clone())["message"], "cangjie5");
    drop(ibus);

    let home = &stage.daemon.home;
    let profile = "[Groups/0]\nName=G\nDefault Layout=us\nDefaultIM=hangul\n[Groups/0/Items/0]\nName=keyboard-us\n\
                   [Groups/0/Items/1]\nName=hangul\n[GroupOrder]\n0=G\n";
    home.write(".config/fcitx5/profile", profile);
    // Otherwise a field that gets the focus late would start with the input method off.
    home.write(".config/fcitx5/config", "[Behavior]\nActiveByDefault=True\nShareInputState=All\n");
    let _fcitx =
        Process(home.prepare("fcitx5", &[]).stderr(std::process::Stdio::null()).spawn().unwrap());
    home.shell("gdbus wait --session --timeout 60 org.fcitx.Fcitx5");
    let mut stage = stage;
    stage.session.env.push(("GTK_IM_MODULE", "fcitx".to_owned()));
    let mut other = stage.form("gtk3", "Other");
    let home = &stage.daemon.home;
    until("Hangul", || home.shell("fcitx5-remote -o; fcitx5-remote") == "2");
    assert_has(&stage.agent.refused("refused", "type_text", text)["message"], "Fcitx");
    assert_eq!(
        (&app.order("send")[0]["name"], &other.order("send")[0]["name"]),
        (&json!(typed), &json!(""))
    );
}
