//! A real USB device in, a real input device out, in a kernel of the rig's own.
#![cfg(target_os = "linux")]

mod board;
mod gadget;
mod others;
mod pad;

use std::collections::VecDeque;
use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use crate::common::{Daemon, Home, Process, eventually, until};
use evdev::{EventSummary, KeyCode};
use pad::{Pad, Transport};
use serde_json::json;

const CONFIG: &str = "keys = { K3 = 'ctrl+z', K4 = 'shift', K5 = { text = 'a?' }, K6 = { text = 'aü' }, \
                      K9 = { scroll = 'down', lines = 2 } }";

/// The daemon's uinput device, read as a compositor would.
struct Keyboard(evdev::Device, VecDeque<String>);

impl Keyboard {
    fn find() -> Keyboard {
        let ours = || evdev::enumerate().find(|(_, device)| device.name() == Some("padhelm"));
        let (_, device) = eventually("the uinput device", ours);
        device.set_nonblocking(true).unwrap();
        Keyboard(device, VecDeque::new())
    }

    fn strokes(&mut self, count: usize) -> String {
        until("input events", || {
            for event in self.0.fetch_events().into_iter().flatten() {
                self.1.extend(match event.destructure() {
                    EventSummary::Key(_, KeyCode(code), 1) => Some(format!("+{code}")),
                    EventSummary::Key(_, KeyCode(code), 0) => Some(format!("-{code}")),
                    EventSummary::RelativeAxis(_, axis, value) => Some(format!("{axis:?}{value}")),
                    _ => None,
                });
            }
            self.1.len() >= count
        });
        self.1.drain(..count).collect::<Vec<_>>().join(" ")
    }
}

#[track_caller]
fn expect_state(daemon: &Daemon, state: &str) -> String {
    let device =
        eventually(state, || Some(daemon.get("is_device_open")).filter(|it| it["state"] == state));
    device["message"].as_str().unwrap().to_owned()
}

fn open_nodes(daemon: &Daemon) -> Vec<String> {
    let descriptors =
        fs::read_dir(format!("/proc/{}/fd", daemon.process.0.id())).unwrap().flatten();
    let targets =
        descriptors.filter_map(|entry| Some(entry.path().read_link().ok()?.display().to_string()));
    let mut nodes: Vec<String> = targets.filter(|target| target.contains("hidraw")).collect();
    nodes.dedup();
    nodes
}

fn expect_a_press_to_come_out(pad: &mut Pad, keyboard: &mut Keyboard) {
    until("the mode switch", || pad.is_switched());
    pad.hold(&[3]);
    pad.hold(&[]);
    assert_eq!(keyboard.strokes(4), "+29 +44 -44 -29");
}

#[test]
#[ignore = "tools/rig usb"]
fn a_press_comes_out_after_the_mode_switch_after_sleep_and_after_replug() {
    for transport in [Transport::Cable, Transport::Dongle] {
        let mut pad = Pad::create(transport);
        pad.plug();
        assert!(!pad.is_switched());
        let daemon = Home::with_config(CONFIG).start_with(&[]);
        let mut keyboard = Keyboard::find();
        expect_a_press_to_come_out(&mut pad, &mut keyboard);
        assert_eq!(open_nodes(&daemon), ["/dev/hidraw2"]);
        assert_eq!(daemon.get("list_devices")["count"], 3);
        assert_eq!(daemon.get("get_device_info")["usagePage"], 0xff0a);

        pad.hold(&[4]);
        pad.sleep();
        assert_eq!(keyboard.strokes(2), "+42 -42");
        expect_state(&daemon, "asleep");
        assert!(!pad.is_switched());
        pad.wake();
        expect_a_press_to_come_out(&mut pad, &mut keyboard);

        pad.hold(&[4]);
        assert_eq!(keyboard.strokes(1), "+42");
        pad.unplug();
        assert_eq!(keyboard.strokes(1), "-42");
        expect_state(&daemon, "absent");
        pad.plug();
        expect_a_press_to_come_out(&mut pad, &mut keyboard);
    }
}

#[test]
#[ignore = "tools/rig usb"]
fn uinput_types_and_scrolls_and_refuses_whole_what_it_cannot_type() {
    let mut daemon = Home::with_config(CONFIG).start_with(&["--replay", "pad"]);
    let mut keyboard = Keyboard::find();
    let mut events = daemon.events();
    [6, 5, 9].into_iter().for_each(|key| daemon.tap(key));
    let message = events.next("action_failed")["message"].to_string();
    assert!(message.contains("`ü`: a US keyboard has no key"), "{message}");
    assert_eq!(keyboard.strokes(7), "+30 -30 +42 +53 -53 -42 REL_WHEEL-2");
}

#[test]
#[ignore = "tools/rig usb"]
fn absent_denied_and_busy_are_told_apart_and_each_mends_by_itself() {
    const NOBODY: u32 = 65534;
    let home = Home::new();
    chown(home.path(""), Some(NOBODY), None).unwrap();
    // The checkout may lie in a folder that this user cannot enter.
    fs::copy(env!("CARGO_BIN_EXE_padhelm"), home.path("padhelm")).unwrap();
    let mut command = Command::new(home.path("padhelm"));
    command.args(["--port", "0"]).env("PADHELM_HOME", home.path("")).uid(NOBODY).gid(NOBODY);
    let user = home.start_as(command);
    assert!(expect_state(&user, "absent").contains("connect its cable"));
    assert_eq!(user.envelope("get_device_info", json!({}))["error"]["code"], "NOT_FOUND_RESOURCE");
    until("the input's state", || user.get("get_status")["input"]["ready"] == false);

    let mut pad = Pad::create(Transport::Cable);
    pad.plug();
    assert!(expect_state(&user, "denied").contains("udev rules"));

    let root = Home::new().start_with(&["--dry-run"]);
    expect_state(&root, "connected");
    fs::set_permissions("/dev/hidraw2", Permissions::from_mode(0o666)).unwrap();
    assert!(expect_state(&user, "busy").contains("another program holds it"));

    assert_eq!(root.get("release_device")["released"], true);
    assert!(open_nodes(&root).is_empty());
    expect_state(&user, "connected");
    assert_eq!(root.envelope("get_device_info", json!({}))["error"]["details"]["state"], "busy");
}

/// Here, because a daemon started with no flags looks for real devices and takes the default port.
#[test]
#[ignore = "tools/rig usb"]
fn the_stdio_bridge_starts_a_daemon_that_outlives_it() {
    let home = Home::new();
    let mut bridge = Process(
        home.command(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap(),
    );
    let mut answers = BufReader::new(bridge.0.stdout.take().unwrap()).lines();
    until("the daemon's answer", || {
        writeln!(
            bridge.0.stdin.as_ref().unwrap(),
            "{}",
            crate::common::mcp::initialize("2025-11-25")
        )
        .unwrap();
        answers.next().unwrap().unwrap().contains("serverInfo")
    });
    drop(bridge);
    assert!(home.run(&["status"]).out.contains("http://127.0.0.1:47832/"));
    assert!(home.run(&["stop"]).ok);
}
