//! The deeper keymap on real time, and with several pads.

use std::io::Write;

use serde_json::json;

use crate::common::{Home, until};

#[test]
fn holds_pairs_repeats_and_buttons_come_out() {
    let config = "timing.together_ms = 5000\n[keys]\nK1 = { tap = 'a', hold = { mouse = 'right' } }\n\
                  'K9+K10' = 'p'\nK3 = { scroll = 'down', repeat = true }";
    let mut daemon = Home::with_config(config).start();
    let mut events = daemon.events();
    daemon.hold(&[1]);
    assert_eq!(events.inputs(1), ["press right button"]);
    [&[][..], &[9], &[9, 10], &[], &[3]].into_iter().for_each(|keys| daemon.hold(keys));
    assert_eq!(
        events.inputs(6),
        [
            "release right button",
            "press p",
            "release p",
            "scroll down 1",
            "scroll down 1",
            "scroll down 1"
        ]
    );
}

#[test]
fn a_macro_plays_in_order_and_a_halt_or_the_halt_key_ends_it() {
    let config = "[keys]\nK3 = { steps = [{ run = ['touch', 'first'] }, { text = 'hi' }, { wait_ms = 60000 }, 'x'] }\nK4 = 'y'\nK8 = 'z'";
    let mut daemon = Home::with_config(config).start();
    let mut events = daemon.events();
    daemon.tap(3);
    let steps = [r#"run "touch" "first""#, r#"type "hi""#];
    assert_eq!(events.inputs(2), steps);
    // Each later press starts it afresh, which it would not if it were still playing.
    daemon.tap(8);
    daemon.tap(3);
    assert_eq!(events.inputs(2), steps);
    daemon.get("halt_agents");
    daemon.get("resume_agents");
    daemon.tap(3);
    assert_eq!(events.inputs(2), steps);
}

#[test]
fn a_slow_command_is_told_every_tick() {
    let script = "echo $0 >>ticks; until test -e go; do sleep 0.01; done";
    let mut daemon = Home::with_config(&format!(
        "wheel = 'w'\nwheels.w.cw.run = ['sh', '-c', '{script}', '{{ticks}}']"
    ))
    .start_for_programs();
    daemon.turn(40);
    until("the ticks", || daemon.get("get_wheel_value")["value"] == 40);
    daemon.home.write("go", "");
    until("both runs", || daemon.home.read("ticks") == "1\n39\n");
}

#[test]
fn a_pad_with_a_profile_of_the_users_own_works_beside_the_first() {
    let home = Home::with_config(
        "'mine.wheel' = 'w'\nkeys = { K1 = 'shift', 'mine.K1' = 'b' }\nwheels.w.ccw = 'c'",
    );
    let profile = "name = 'Mine'\ntitle = 'My pad'\n[[reports]]\nkind = 'input'\n\
                   keys = [{ names = 'K1-K2', byte = 0, bit = 0 }]\nwheels = [{ kind = 'delta', byte = 1 }]\n";
    home.write("profiles/mine.toml", &profile.replace("bit", "bti"));
    assert!(home.run(&["check"]).err.contains("unknown field `bti`"));
    home.write("profiles/mine.toml", &format!("\u{feff}{}", profile.replace('\n', "\r\n")));
    home.shell("mkfifo second");
    let mut daemon =
        home.start_with(&["--dry-run", "--replay", "pad", "--replay-pad", "mine=second"]);
    let mut events = daemon.events();
    daemon.hold(&[1]);
    assert_eq!(events.inputs(1), ["press shift"]);
    let mut second = std::fs::File::options().write(true).open(daemon.home.path("second")).unwrap();
    writeln!(second, "{}", json!({"bytes": [1, 254]})).unwrap();
    let turned = events.next("wheel");
    assert_eq!(
        json!([turned["pad"], turned["keys"], turned["wheel_direction"]]),
        json!(["mine", ["K1"], "ccw"])
    );
    assert_eq!(events.inputs(5), ["press c", "release c", "press b", "press c", "release c"]);
    assert_eq!(daemon.call("get_button_state", json!({"pad": "mine"}))["held"], json!(["K1"]));
    assert_eq!(daemon.get("get_wheel_value")["value"], 0);

    daemon.home.write("config.toml", "keys.K1 = 'a'");
    assert_eq!(events.inputs(1), ["release b"]);
    daemon.hold(&[]);
    assert_eq!(events.inputs(1), ["release shift"]);
    until("the pad to go", || daemon.get("get_status")["pads"].as_array().unwrap().len() == 1);
}
