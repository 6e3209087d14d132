//! A wlroots compositor. DISPLAY names an empty X server all along, as XWayland would.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{assert_behaves, assert_passes_self_test, built};
use crate::common::board::Model;
use crate::common::desktop::Session;
use crate::common::stage::{GREEN, Picture, Stage, assert_has};
use crate::common::{Process, eventually, is_alive, until};
use crate::rig_desktop::{editor, overlay, pad, shortcuts};

const FLOATING: &str = "for_window [title=\"Form\"] floating enable, move position 300 40";

fn stage(sway_config: &str, config: &str) -> Stage {
    Stage::on(Session::sway(sway_config), config)
}

fn pixels(png: &[u8]) -> Vec<[u8; 3]> {
    Picture::from_png(png).pixels
}

fn screen(session: &Session) -> Picture {
    Picture::from_png(&session.command("grim").args(["-l", "0", "-"]).output().unwrap().stdout)
}

#[test]
#[ignore = "tools/rig platforms"]
fn the_overlay_shows_and_takes_nothing() {
    let mut stage = stage("", overlay::CONFIG);
    let width = overlay::shows_the_pad_and_takes_nothing(&mut stage, screen);
    stage.session.tell_sway("output * resolution 2560x1600 scale 2");
    assert_eq!(overlay::width_of_the_pad(&mut stage, screen) / width, 2);
}

#[test]
#[ignore = "tools/rig platforms"]
fn shortcuts_stand_in_for_the_pad() {
    let stage = stage("", shortcuts::CONFIG);
    shortcuts::work_for_the_person_alone(&stage, |number| {
        let keys = format!("-s 50 -M logo -M shift -k F{number} -m shift -m logo");
        assert!(stage.session.command("wtype").args(keys.split(' ')).status().unwrap().success());
    });
}

#[test]
#[ignore = "tools/rig platforms"]
fn the_traits_behave() {
    assert_behaves(Session::sway("").command(&built("PADHELM_SUITE")), &[]);
}

#[test]
#[ignore = "tools/rig platforms"]
fn an_editor_is_launched_typed_in_and_saved() {
    let stage = stage("", "");
    let many: String = ('一'..).take(70).collect();
    editor::write_and_save(&stage, &format!("Grüße, déjà vu: 5 € Ñandú\nŁódź {many}\n"));
    assert_eq!(stage.daemon.get("get_status")["input"]["backend"], "wayland");
    assert_passes_self_test(&stage.daemon.home);
}

#[test]
#[ignore = "tools/rig platforms"]
fn bindings_follow_the_app_in_front_and_stop_under_a_lock() {
    pad::follow_apps_and_the_lock(stage("", pad::CONFIG), &["swaylock"]);
}

#[test]
#[ignore = "tools/rig platforms"]
fn a_locker_that_has_ended_locks_nothing_though_nobody_has_reaped_it() {
    let stage = stage("", "");
    let locker = Process(stage.session.command("swaylock").arg("--version").spawn().unwrap());
    until("its end", || !is_alive(&locker.0.id().to_string()));
    assert_eq!(stage.daemon.get("list_windows")["windows"], json!([]));
}

#[test]
#[ignore = "tools/rig platforms"]
fn a_locker_locks_only_its_own_session() {
    let [locked, other] = [(); 2].map(|()| stage("", ""));
    let _locker = Process(locked.session.command("swaylock").spawn().unwrap());
    until("the lock", || {
        locked.daemon.envelope("list_windows", json!({}))["error"]["details"]["reason"] == "locked"
    });
    assert_eq!(other.daemon.get("list_windows")["windows"], json!([]));
}

#[test]
#[ignore = "tools/rig platforms"]
fn real_clicks_land_on_the_elements_of_each_toolkit() {
    for (sway_config, toolkit) in
        [(FLOATING, "gtk3"), (FLOATING, "gtk4"), (FLOATING, "qt"), ("gaps outer 40", "gtk3")]
    {
        let mut stage = stage(sway_config, "");
        // With this, GTK draws its own frame and shadow.
        stage.session.env.extend((sway_config == FLOATING).then(|| ("GTK_CSD", "1".to_owned())));
        let agent = &stage.agent;
        let app = stage.form(toolkit, "Form");
        let click = |target| {
            agent.did(
                "click_target",
                json!({"window": "Form", "target": target, "backend": "software"}),
            )
        };
        click("the Agree checkbox");
        assert_has(&click("Send")["note"], "arrival was not checked");
        assert_eq!(app.next()["agree"], true, "{toolkit}");
    }
}

#[test]
#[ignore = "tools/rig platforms"]
fn a_dialog_is_known_as_one_and_clicked_where_it_is() {
    let stage = stage("", "");
    let agent = &stage.agent;
    let mut app = stage.form("gtk3", "Form");
    agent.did("click_target", json!({"window": "Form", "target": "Pick open"}));
    let dialog = agent.wait(json!({"window": "Pick", "containing": "Cancel"}))["window"].take();
    assert_eq!(agent.window("Pick")["dialog_of"], agent.window("Form")["id"]);
    agent.did("click_target", json!({"window": dialog, "target": "Cancel"}));
    agent.wait(json!({"window": "Pick", "gone": true}));
    app.assert_untouched();
}

#[test]
#[ignore = "tools/rig platforms"]
fn pictures_and_points_agree_on_turned_and_dense_outputs() {
    let stage = stage("", "");
    let agent = &stage.agent;
    let session = &stage.session;
    let app = stage.form("gtk3", "Form");
    for transform in ["90", "180", "270", "flipped", "flipped-90", "normal"] {
        session.tell_sway(&format!("output * resolution 1280x1000 transform {transform}"));
        until(transform, || {
            let ours =
                stage.daemon.call("take_screenshot", json!({"format": "png", "max_width": 2000}));
            let ours = BASE64_STANDARD.decode(ours["image"]["data"].as_str().unwrap()).unwrap();
            pixels(&ours) == pixels(&session.command("grim").arg("-").output().unwrap().stdout)
        });
    }
    session.tell_sway(
        "output HEADLESS-1 position 0 0; create_output; output HEADLESS-2 resolution 2000x1800 scale 2 position 1280 100",
    );
    session.tell_sway("move container to output HEADLESS-2");
    agent.until("Form", |window| window["area"]["x"] == 1280);
    let screens = agent.did("get_screens", json!({}));
    assert_eq!((&screens["monitors"][1]["width"], screens.get("pointer")), (&json!(1000), None));
    let [x, y] = eventually("the canvas", || {
        let green =
            agent.picture("take_screenshot", json!({"monitor": "HEADLESS-2"})).1.places_of(GREEN);
        green.get(green.len() / 2 + 10).copied()
    });
    let clicked = agent.did("click", json!({"x": x + 1280, "y": y + 100}));
    assert_eq!(clicked.get("pointer"), None);
    assert!(app.next().get("felt").is_some());
}

#[test]
#[ignore = "tools/rig platforms"]
fn the_board_moves_by_distances_only_and_says_so() {
    let session = Session::sway("");
    let (daemon, board) = session.home("").with_board(Model::quick(), "auto");
    let agent = daemon.agent();
    let refusal = agent.refusal("click", json!({"x": 5, "y": 5, "backend": "board"}));
    assert_has(&refusal["message"], "use `relative`");
    assert_eq!(board.take_changes(), "");
    assert_eq!(
        agent.did("move_pointer", json!({"x": 5, "y": 5, "relative": true}))["backend"],
        "board"
    );
    let placed = agent.did("move_pointer", json!({"x": 5, "y": 5}));
    assert_eq!(placed["backend"], "software");
    assert_has(&placed["note"], "only move it by a distance");
}

#[test]
#[ignore = "tools/rig platforms"]
fn without_sways_socket_windows_have_no_place_and_are_still_worked_in() {
    let session = Session::sway("");
    std::fs::remove_file(session.sway_socket()).unwrap();
    let stage = Stage::on(session, "");
    let agent = &stage.agent;
    let mail = stage.form("gtk3", "Mail");
    let _other = stage.form("qt", "Other");
    assert_eq!(agent.window("Mail").get("area"), None);
    agent.did("type_text", json!({"window": "Mail", "target": "the Name field", "text": "Zoë"}));
    agent.did("click_target", json!({"window": "Mail", "target": "Send"}));
    assert_eq!(mail.next()["name"], "Zoë");
    let refused = agent.envelope("click", json!({"window": "Mail", "x": 5, "y": 5}));
    assert_has(&refused["error"]["message"], "does not tell where its windows are");

    // Closing an older window of the same app must not pass its id on.
    let _newer = stage.form("gtk3", "Newer");
    let [closed, kept] = ["Mail", "Newer"].map(|title| agent.window(title)["id"].clone());
    drop(mail);
    let ids = || {
        Vec::from_iter(
            stage.daemon.get("list_windows")["windows"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| it["id"].clone()),
        )
    };
    until("the window to close", || ids().len() == 2);
    assert!(ids().contains(&kept) && !ids().contains(&closed));
    assert_eq!(agent.window("Newer")["id"], kept);
}

#[test]
#[ignore = "tools/rig platforms"]
fn xwayland_is_not_taken_for_the_desktop() {
    let session = Session::sway("");
    let mut server = session.command("Xwayland");
    let mut server = Process(
        server
            .args(["-displayfd", "1", "-noreset"])
            .stdout(std::process::Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let mut home = session.home("");
    home.env.extend([
        ("DISPLAY", format!(":{}", server.first_line())),
        ("WAYLAND_DISPLAY", String::new()),
    ]);
    let daemon = home.start_with(&["--replay", "pad", "--input", "software"]);
    let shot: Value = daemon.envelope("take_screenshot", json!({}));
    assert_has(&shot["error"]["message"], "DISPLAY is XWayland");
}

#[test]
#[ignore = "tools/rig platforms"]
fn the_shortcut_interrupts_an_agent() {
    let stage = stage("", "");
    stage.agent.did("press_key", json!({"chord": "shift"}));
    let keys = ["-s", "200", "-M", "logo", "-M", "shift", "-k", "Escape"];
    assert!(stage.session.command("wtype").args(keys).status().unwrap().success());
    stage.agent.refused("interrupted", "press_key", json!({"chord": "shift"}));
}

#[test]
#[ignore = "tools/rig platforms"]
fn no_input_is_doubled_lost_or_left_down_when_the_compositor_restarts() {
    crate::rig_desktop::restarts::each_input_arrives_once_or_is_reported_as_failed(
        stage("", ""),
        |stage| stage.session.manager_killer(),
        |stage| Stage { session: stage.session.restart_sway(), ..stage },
        true,
        4,
    );
}

#[test]
#[ignore = "tools/rig platforms"]
fn a_restart_of_the_compositor_between_two_calls_ends_a_hold() {
    let Stage { agent, daemon, session } = stage("", "");
    agent.did("key_down", json!({"chord": "shift"}));
    let stage = Stage { agent, daemon, session: session.restart_sway() };
    let lost = stage.agent.envelope("press_key", json!({"chord": "a"}));
    assert_eq!(lost["success"], false, "{lost}");
    editor::write_and_save(&stage, "all in lower case\n");
}

#[test]
#[ignore = "tools/rig platforms"]
fn the_persons_own_binding_of_a_shortcut_stays() {
    let stage = stage("set $mod Mod4\nbindsym $mod+Shift+F2 workspace mine", "");
    until("the doctor's word", || {
        stage.daemon.home.run(&["doctor"]).out.contains("another program has super+shift+f2;")
    });
    let keys = "-s 50 -M logo -M shift -k F2 -m shift -m logo";
    assert!(stage.session.command("wtype").args(keys.split(' ')).status().unwrap().success());
    let socket = stage.session.sway_socket();
    let args = ["--socket", socket.to_str().unwrap(), "-t", "get_workspaces"];
    until("their workspace", || stage.session.output("swaymsg", &args).unwrap().contains("mine"));
}

#[test]
#[ignore = "tools/rig platforms"]
fn a_modal_dialog_blocks_its_window() {
    crate::rig_desktop::forms::a_modal_dialog_blocks_its_window(&stage("", ""), &["gtk3"]);
}
