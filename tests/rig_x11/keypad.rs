//! What a real window on a real X server receives.

use crate::common::x11::Display;
use crate::common::{Daemon, SLEEP, until};
use rustix::process::Signal;
use serde_json::json;

#[test]
#[ignore = "tools/rig x11"]
fn presses_ticks_and_media_keys_arrive() {
    let display = Display::start();
    let window = display.window();
    let mut daemon = display.daemon(
        "keys = { K3 = 'primary+z', K4 = 'volume_up', K5 = 'brightness_down', K6 = 'f18' }\n\
         layers = [{ wheel = 'w' }]\n\
         wheels.w = { cw = { scroll = 'down' }, ccw = { mac_code = 123, modifiers = ['option'] } }",
    );
    daemon.hold(&[3]);
    assert_eq!(window.strokes(2), "+Control_L +z");
    daemon.hold(&[]);
    assert_eq!(window.strokes(2), "-z -Control_L");
    (4..=6).for_each(|key| daemon.tap(key));
    let media =
        "+XF86AudioRaiseVolume -XF86AudioRaiseVolume +XF86MonBrightnessDown -XF86MonBrightnessDown";
    assert_eq!(window.strokes(6), format!("{media} +XF86Launch9 -XF86Launch9"));
    daemon.turn(1);
    daemon.turn(-1);
    assert_eq!(window.strokes(6), "+button5 -button5 +Alt_L +Left -Left -Alt_L");
}

#[test]
#[ignore = "tools/rig x11"]
fn a_held_shift_is_released_on_unplug_sleep_stop_restart_and_sigterm() {
    let display = Display::start();
    let window = display.window();
    let endings: [fn(&mut Daemon); 5] = [
        Daemon::unplug,
        |daemon| daemon.play(&SLEEP),
        |daemon| assert!(daemon.home.run(&["stop"]).ok),
        |daemon| assert!(daemon.home.run(&["restart"]).ok),
        |daemon| daemon.process.signal(Signal::TERM),
    ];
    for end in endings {
        let mut daemon = display.daemon("keys.K4 = 'shift'");
        daemon.hold(&[4]);
        assert_eq!(window.strokes(1), "+Shift_L");
        end(&mut daemon);
        assert_eq!(window.strokes(1), "-Shift_L");
    }
}

#[test]
#[ignore = "tools/rig x11"]
fn text_and_chords_are_exact_as_the_layout_changes() {
    let ascii: String = (' '..='~').collect();
    let text = format!("{ascii}\n\tGrüße ÄÖÜ éèêç € Привет Ωμέγα 日本語 👍");
    let display = Display::start();
    let mut daemon = display.daemon(&format!(
        "keys.K3 = {{ text = {} }}\nkeys.K4 = 'ctrl+z'\nkeys.K5 = 'a'",
        json!(text)
    ));
    for layout in ["us", "de", "fr", "us"] {
        display.set_layout(layout);
        let window = display.window();
        daemon.tap(4);
        daemon.tap(5);
        assert_eq!(window.strokes(6), "+Control_L +z -z -Control_L +a -a", "{layout}");
        daemon.tap(3);
        assert_eq!(window.text(text.chars().count()), text, "{layout}");
    }
}

#[test]
#[ignore = "tools/rig x11"]
fn more_foreign_characters_than_spare_keycodes_arrive_and_the_keymap_is_restored() {
    let text: String = ('一'..).take(90).collect();
    let display = Display::start();
    let window = display.window();
    let mut daemon = display.daemon(&format!("keys = {{ K3 = {{ text = '{text}' }}, K4 = 'a' }}"));
    daemon.tap(4);
    assert_eq!(window.text(1), "a");
    let before = display.keymap();
    daemon.tap(3);
    assert_eq!(window.text(90), text);
    until("the keymap to be as it was", || display.keymap() == before);
}

#[test]
#[ignore = "tools/rig x11"]
fn caps_lock_and_a_held_modifier_do_not_change_text() {
    let display = Display::start();
    let window = display.window();
    let mut daemon = display
        .daemon("keys = { K3 = 'caps_lock', K4 = 'ctrl', K5 = { text = 'aB1é' }, K6 = 'q' }");
    daemon.tap(3);
    [&[4][..], &[4, 5], &[]].into_iter().for_each(|keys| daemon.hold(keys));
    daemon.tap(6);
    assert_eq!(window.text(5), "aB1éQ");
}

#[test]
#[ignore = "tools/rig x11"]
fn text_is_refused_under_a_modifier_that_someone_else_holds() {
    let display = Display::start();
    let window = display.window();
    let mut other = display.daemon("keys.K4 = 'ctrl'");
    other.hold(&[4]);
    assert_eq!(window.strokes(1), "+Control_L");
    let mut daemon = display.daemon("keys.K3 = { text = 'q' }");
    let mut events = daemon.events();
    daemon.tap(3);
    assert!(
        events.next("action_failed")["message"].as_str().unwrap().contains("a modifier is held")
    );
    other.hold(&[]);
    assert_eq!(window.strokes(1), "-Control_L");
}

#[test]
#[ignore = "tools/rig x11"]
fn input_resumes_when_the_x_server_is_back() {
    let mut display = Display::start();
    let mut daemon = display.daemon("keys.K3 = 'a'");
    until("the back end", || daemon.get("get_status")["input"]["backend"] == "x11");
    display.server.signal(Signal::TERM);
    display.server.exit_status();
    let mut events = daemon.events();
    for _ in 0..4 {
        daemon.tap(3);
        assert!(events.next("action_failed")["message"].as_str().unwrap().contains("X server"));
    }
    assert_eq!(daemon.get("get_status")["input"]["ready"], false);

    let display = Display::start_with(&[&display.name]);
    let window = display.window();
    daemon.tap(3);
    assert_eq!(window.strokes(2), "+a -a");
}
