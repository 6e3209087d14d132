//! Where the real pointer ends up.

use std::time::Duration;

use serde_json::{Value, json};

use crate::common::board::{Desk, Model};
use crate::common::x11::Display;
use crate::common::{Home, until};

const TARGETS: [[i32; 2]; 8] =
    [[1279, 799], [0, 0], [640, 400], [643, 398], [12, 700], [1200, 3], [1100, 60], [333, 333]];

fn miss(display: &Display, [x, y]: [i32; 2]) -> i32 {
    let [at_x, at_y] = display.pointer();
    (at_x - x).abs().max((at_y - y).abs())
}

fn at([x, y]: [i32; 2]) -> Value {
    json!({"x": x, "y": y})
}

#[test]
#[ignore = "tools/rig x11"]
fn the_board_lands_within_a_pixel_under_acceleration_and_within_five_when_coarse() {
    let display = Display::start();
    let accelerated = Desk::accelerated(&display.name);
    let flat = |curve| Desk { curve, ..accelerated.clone() };
    for (desk, allowed) in [(accelerated.clone(), 1), (flat(|_| 0.4), 1), (flat(|_| 6.0), 5)] {
        let (daemon, board) =
            Home::new().with_board(Model { desk: Some(desk), ..Model::default() }, "board");
        let agent = daemon.agent();
        for target in TARGETS {
            let landing = agent.did("move_pointer", at(target))["pointer"].take();
            drop(board.seen());
            assert!(miss(&display, target) <= allowed, "{landing}");
            let [x, y] = display.pointer();
            assert_eq!(landing["residual"], at([target[0] - x, target[1] - y]));
        }
    }
}

#[test]
#[ignore = "tools/rig x11"]
fn a_move_that_did_not_converge_never_clicks() {
    let display = Display::start();
    let desk = Desk { display: display.name.clone(), curve: |_| 0.0 };
    let (daemon, board) =
        Home::new().with_board(Model { desk: Some(desk), ..Model::quick() }, "board");
    let failure = daemon.agent().refusal("click", at([10, 20]));
    assert_eq!(failure["details"]["pointer"]["residual"], at([10 - 640, 20 - 400]));
    daemon.get("halt_agents");
    daemon.get("resume_agents");
    let drag = daemon
        .clawtouch("")
        .tool("hid.drag", json!({"from_x": 1, "from_y": 1, "to_x": 9, "to_y": 9}));
    assert_eq!((&drag["stage"], &drag["down_acked"]), (&json!("move_to_source"), &json!(false)));
    assert!(!board.take_changes().contains("left"));
}

#[test]
#[ignore = "tools/rig x11"]
fn both_back_ends_click_drag_and_scroll_alike_across_two_monitors() {
    for backend in ["board", "software"] {
        let display = Display::start();
        display.split();
        let window = display.window();
        let (daemon, board) = display.with_board(backend);
        let agent = daemon.agent();
        let refusal = agent.refusal("click", at([1000, 700]));
        assert!(refusal["message"].as_str().unwrap().contains("480x500 at (800, 0)"), "{refusal}");

        agent.did("click", json!({"x": 1000, "y": 100, "button": "right", "move_ms": 80}));
        window.expect_button("+3", [1000, 100]);
        window.expect_button("-3", [1000, 100]);
        let drag =
            agent.did("drag", json!({"from_x": 100, "from_y": 700, "to_x": 1200, "to_y": 300}));
        assert!(drag["backend"] == backend && drag["start"]["target"] == at([100, 700]), "{drag}");
        window.expect_button("+1", [100, 700]);
        window.expect_button("-1", [1200, 300]);
        agent.did("hover", json!({"x": 50, "y": 60, "duration_ms": 10}));
        agent.did("scroll", json!({"direction": "down", "lines": 1}));
        window.expect_button("+5", [50, 60]);
        agent.did("move_pointer", json!({"x": 9, "y": 0, "relative": true}));
        drop(board.seen());
        assert!(display.pointer()[0] > 55 && miss(&display, [59, 60]) <= 2);
    }
}

#[test]
#[ignore = "tools/rig x11"]
fn a_pointer_that_the_person_moved_meanwhile_does_not_click() {
    let display = Display::start();
    let mut daemon = display.daemon("keys.K4 = 'shift'");
    let agent = daemon.agent();
    let steps = json!([{"operation": "move_pointer", "x": 50, "y": 60, "delay_ms": 3000}, {"operation": "click"}]);
    std::thread::scope(|threads| {
        let clicking = threads.spawn(|| agent.refusal("run_sequence", json!({"steps": steps})));
        until("the move", || display.pointer() == [50, 60]);
        daemon.hold(&[4]);
        display.run("xdotool", &["mousemove", "900", "700"]);
        daemon.hold(&[]);
        assert_eq!(clicking.join().unwrap()["details"]["reason"], "not_converged");
    });
}

#[test]
#[ignore = "tools/rig x11"]
fn a_pointer_that_lags_far_behind_still_lands() {
    let display = Display::start();
    let desk = Some(Desk::accelerated(&display.name));
    let interval = Duration::from_millis(150);
    let (daemon, board) =
        Home::new().with_board(Model { desk, interval, ..Model::default() }, "board");
    let agent = daemon.agent();
    for target in [[1100, 683], [200, 230]] {
        agent.did("move_pointer", at(target));
        drop(board.seen());
        assert!(miss(&display, target) <= 1);
    }
}
