//! GNOME Shell, with padhelm's extension and without.

use std::io::{Read, Write};

use serde_json::json;

use super::doctor;
use crate::common::apps::NO_APPROVALS;
use crate::common::desktop::Session;
use crate::common::stage::{GREEN, Picture, Stage, assert_has};
use crate::common::{binary, until};
use crate::rig_desktop::office::person;
use crate::rig_desktop::{editor, overlay, pad, restarts, shortcuts, xwayland};

const ESCAPE: u16 = 1;

fn stage(config: &str) -> Stage {
    Stage::on(Session::gnome(true, "us"), &format!("{NO_APPROVALS}{config}"))
}

fn is_sign_lit(session: &Session) -> bool {
    let lit = "Main.panel.statusArea.screenSharing.visible || Main.panel.statusArea.quickSettings._remoteAccess._indicator.visible";
    session.in_shell(lit).unwrap().contains("'true'")
}

#[test]
#[ignore = "tools/rig gnome"]
fn any_text_is_typed_and_saved_with_no_dialog_and_no_sign() {
    let stage = Stage::on(Session::gnome(true, "ru"), "");
    editor::write_and_save(&stage, "Grüße, déjà vu: 5 € Ñandú\nŁódź 日本 😀\nпока\n");
    assert_eq!(stage.daemon.get("get_status")["input"]["backend"], "gnome");
    assert!(!is_sign_lit(&stage.session));
    doctor(&stage, "desktop", "ok", "answers");
    doctor(&stage, "capture", "ok", "was taken");
}

#[test]
#[ignore = "tools/rig gnome"]
fn forms_and_windows_are_worked() {
    let stage = stage("");
    super::forms_are_filled_in_with_real_clicks_and_keys(&stage);
    super::windows_are_arranged_raised_and_closed(&stage);
}

fn screen(session: &Session) -> Picture {
    let file = session.path("screen.png");
    let args = ["false", "false", file.to_str().unwrap()];
    let service = "org.gnome.Shell.Screenshot/org/gnome/Shell/Screenshot";
    session.bus_call(service, "org.gnome.Shell.Screenshot.Screenshot", &args).unwrap();
    Picture::from_png(&std::fs::read(file).unwrap())
}

#[test]
#[ignore = "tools/rig gnome"]
fn the_overlay_shows_and_takes_nothing() {
    overlay::shows_the_pad_and_takes_nothing(&mut stage(overlay::CONFIG), screen);
}

#[test]
#[ignore = "tools/rig gnome"]
fn shortcuts_stand_in_for_the_pad() {
    const SUPER: u16 = 125;
    const SHIFT: u16 = 42;
    const F1: u16 = 59;
    let stage = stage(shortcuts::CONFIG);
    shortcuts::work_for_the_person_alone(&stage, |number| {
        stage.session.person_taps_in_shell(&[SUPER, SHIFT, F1 + number - 1]);
    });
}

#[test]
#[ignore = "tools/rig gnome"]
fn bindings_follow_the_app_in_front() {
    pad::follow_apps(&mut stage(pad::CONFIG));
}

#[test]
#[ignore = "tools/rig gnome"]
fn a_covered_windows_picture_shows_where_a_click_lands() {
    let stage = stage("");
    let agent = &stage.agent;
    let app = stage.form("gtk3", "Form");
    let _cover = stage.form("qt", "Cover");
    agent.did("set_window", json!({"window": "Cover", "state": "maximized"}));
    let (state, picture) =
        agent.picture("get_window_state", json!({"window": "Form", "screenshot": true}));
    assert!(!state.to_string().contains("grey"), "{state}");
    // JPEG blurs the colour at the canvas's edge, so its corner is taken from all of its pixels.
    let green = picture.places_of(GREEN);
    let [x, y] = [0, 1].map(|axis| green.iter().map(|it| it[axis]).min().unwrap());
    agent.did("click", json!({"window": "Form", "x": x + 20, "y": y + 30}));
    let at = app.next()["at"].take();
    assert!(
        at[0].as_u64().unwrap().abs_diff(20) <= 2 && at[1].as_u64().unwrap().abs_diff(30) <= 2,
        "{at}"
    );
    assert!(!agent.picture("take_screenshot", json!({})).1.places_of(GREEN).is_empty());
}

#[test]
#[ignore = "tools/rig gnome"]
fn the_persons_escape_interrupts_and_an_agents_own_does_not() {
    let stage = stage("");
    let (agent, session) = (&stage.agent, &stage.session);
    let mut app = stage.form("gtk3", "Form");
    agent.did("click_target", json!({"window": "Form", "target": "Ask"}));
    agent.did("press_key", json!({"window": "Question", "chord": "escape"}));
    assert_eq!(app.order("rest"), [json!({"answered": true})]);
    let watcher = stage.daemon.agent();
    let has_text = || {
        watcher
            .call("read", "get_window_state", json!({"window": "Form"}))
            .to_string()
            .contains("xxxx")
    };
    let press = format!(
        "const now = imports.gi.GLib.get_monotonic_time; [1, 0].map(it => global.personKeyboard.notify_key(now(), {ESCAPE}, it))"
    );
    let mut shell = session.shell_command(&press);
    std::thread::scope(|threads| {
        threads.spawn(move || (until("the agent's text", has_text), shell.output().unwrap()));
        agent.refused(
            "interrupted",
            "type_text",
            json!({"window": "Form", "target": "the Name field", "text": "x".repeat(16_000)}),
        );
    });
}

#[test]
#[ignore = "tools/rig gnome"]
fn the_extension_serves_no_other_program_no_shell_dialog_and_nothing_once_removed() {
    let stage = stage("");
    let (agent, session) = (&stage.agent, &stage.session);
    let mut other =
        std::os::unix::net::UnixStream::connect(session.path("padhelm-shell/wayland-0")).unwrap();
    _ = other.write_all(b"{\"command\": \"windows\"}\n");
    assert_eq!(other.read(&mut [0; 100]).unwrap_or(0), 0);

    session.in_shell("Main.openRunDialog()").unwrap();
    agent.refused("off_limits", "press_key", json!({"chord": "enter"}));
    agent.refused("off_limits", "click", json!({"x": 640, "y": 400}));
    session.person_taps_in_shell(&[ESCAPE]);

    let set_lock =
        |mode| session.in_shell(&format!("Main.sessionMode.{mode}('unlock-dialog')")).unwrap();
    let is_shift_down = || session.in_shell("global.get_pointer()[2] & 1").unwrap().contains("'1'");
    agent.did("key_down", json!({"chord": "shift"}));
    until("the agent's key", is_shift_down);
    set_lock("pushMode");
    until("the key's release", || !is_shift_down());
    until("the extension to stop", || !session.path("padhelm-shell/wayland-0").exists());
    set_lock("popMode");
    until("its return", || {
        agent.envelope("move_pointer", json!({"x": 50, "y": 50}))["data"]["pointer"]["x"] == 50
    });
    assert!(!is_shift_down());

    session.output(&binary(), &["desktop", "remove"]).unwrap();
    until("the extension to stop", || !session.path("padhelm-shell/wayland-0").exists());
    doctor(&stage, "desktop", "off", "padhelm desktop setup");
}

#[test]
#[ignore = "tools/rig gnome"]
fn without_the_extension_the_portal_asks_at_the_first_input_and_no_agent_answers() {
    let stage = Stage::on(Session::gnome(false, "us"), "");
    let agent = &stage.agent;
    let app = stage.form("gtk3", "Form");
    doctor(&stage, "input", "off", "may ask you");
    assert!(!is_sign_lit(&stage.session));
    assert_eq!(
        stage.session.in_shell("global.get_window_actors().length").unwrap().trim(),
        "(true, '1')"
    );

    let type_text = |text| agent.envelope("type_text", json!({"text": text}));
    assert_has(&type_text("a")["error"]["message"], "Allow Remote Interaction");
    super::allow_as_the_person(&stage.session, &["Allow Remote Interaction", "Share"], || {
        assert_eq!(agent.did("list_windows", json!({}))["windows"].as_array().unwrap().len(), 1);
    });
    until("the consent", || stage.daemon.get("get_status")["input"]["ready"] == true);
    agent.until("Form", |window| window["foreground"] == true);
    assert_has(&type_text("aé")["error"]["message"], "layout lacks");
    assert_eq!(type_text("Ada")["success"], true);
    agent.did("press_key", json!({"chord": "tab"}));
    agent.wait(json!({"window": "Form", "containing": "Ada"}));
    agent.did("set_value", json!({"window": "Form", "target": "the Count field", "value": 3}));
    agent.did("click_target", json!({"window": "Form", "target": "Send"}));
    assert_eq!(app.next()["name"], "Ada");
}

#[test]
#[ignore = "tools/rig gnome"]
fn the_wheel_turns_the_way_that_was_asked() {
    let stage = stage("");
    let app = stage.form("gtk3", "Form");
    // Under Wayland, GTK 3 itself swaps the names of left and right.
    for (direction, name) in [("left", "right"), ("up", "up"), ("down", "down")] {
        stage.agent.did(
            "scroll",
            json!({"window": "Form", "target": "Canvas", "direction": direction, "lines": 1}),
        );
        assert_eq!(app.next()["what"], name);
    }
}

#[test]
#[ignore = "tools/rig gnome"]
fn files_are_saved_replaced_and_opened_through_gnomes_own_dialog() {
    let stage = stage("");
    let (agent, home) = (&stage.agent, &stage.daemon.home);
    home.write("my plans/old.txt", "old");
    home.write("notes/día.txt", "read me");
    let window = stage.launch("gnome-text-editor", json!([]), "Text Editor");
    agent.did("type_text", json!({"window": window, "text": "plan"}));
    let open_dialog = |chord, title| {
        agent.did("press_key", json!({"window": window, "chord": chord}));
        agent.wait(json!({"window": title}));
    };
    for (chord, file) in [("ctrl+s", "my plans/new.txt"), ("ctrl+shift+s", "my plans/old.txt")] {
        open_dialog(chord, "Save");
        agent.did(
            "set_save_path_in_dialog",
            json!({"path": home.path(file), "overwrite": "replace"}),
        );
        until(file, || home.read(file) == "plan\n");
    }
    open_dialog("ctrl+o", "Pick Files");
    agent.did("select_file_in_dialog", json!({"path": home.path("notes/día.txt")}));
    agent.wait(json!({"window": "día.txt"}));
}

#[test]
#[ignore = "tools/rig gnome"]
fn a_file_is_saved_through_gtk_4s_built_in_dialog() {
    let stage = stage("");
    let mut editor = stage.session.command("gnome-text-editor");
    let _editor = crate::common::Process(editor.env("GDK_DEBUG", "no-portals").spawn().unwrap());
    let (agent, home) = (&stage.agent, &stage.daemon.home);
    let window = agent.wait(json!({"window": "Text Editor"}))["window"].take();
    agent.did("type_text", json!({"window": window, "text": "plan"}));
    agent.did("press_key", json!({"window": window, "chord": "ctrl+s"}));
    assert_eq!(agent.window("Save")["pid"], agent.window("Text Editor")["pid"]);
    agent.did("set_save_path_in_dialog", json!({"path": home.path("plan.txt")}));
    until("the file", || home.read("plan.txt") == "plan\n");
}

#[test]
#[ignore = "tools/rig gnome"]
fn no_input_is_doubled_lost_or_left_down_when_the_extension_restarts() {
    let switch = |to| format!("Main.extensionManager.{to}Extension('padhelm@padhelm.org')");
    restarts::each_input_arrives_once_or_is_reported_as_failed(
        stage(""),
        |stage| stage.session.shell_command(&switch("disable")),
        |stage| (stage.session.in_shell(&switch("enable")).unwrap(), stage).1,
        false,
        4,
    );
}

#[test]
#[ignore = "tools/rig gnome"]
fn no_input_is_doubled_lost_or_left_down_when_the_shell_restarts() {
    restarts::each_input_arrives_once_or_is_reported_as_failed(
        stage(""),
        |stage| stage.session.manager_killer(),
        |stage| Stage { session: stage.session.restart_shell(), ..stage },
        true,
        1,
    );
}

#[test]
#[ignore = "tools/rig gnome"]
fn documents_are_worked() {
    let stage = stage("");
    super::passages_the_clipboard_tables_and_modal_dialogs_are_worked(&stage);
    let offer = |kind: &str, content: &str| {
        let bytes = format!("new imports.gi.GLib.Bytes(new TextEncoder().encode({content}))");
        let code =
            format!("imports.gi.St.Clipboard.get_default().set_content(1, {kind:?}, {bytes})");
        stage.session.in_shell(&code).unwrap();
    };
    let password = "const Source = imports.gi.GObject.registerClass(class Password extends imports.gi.Meta.SelectionSource {
            vfunc_get_mimetypes() { return ['UTF8_STRING', 'x-kde-passwordManagerHint']; }
        });
        global.display.get_selection().set_owner(1, new Source());";
    stage.session.in_shell(password).unwrap();
    stage.agent.refused("off_limits", "get_clipboard", json!({}));
    offer("image/png", "'picture'");
    assert_has(&stage.agent.did("get_clipboard", json!({}))["note"], "other than text");
    offer("text/plain", "'x'.repeat(5 << 20)");
    stage.agent.refused("unfit", "get_clipboard", json!({}));
}

#[test]
#[ignore = "tools/rig gnome"]
fn the_agent_waits_for_a_pause_and_the_focus_goes_back() {
    let stage = stage("");
    person::gives_way(&stage, person::two_editors(&stage), |session, text| {
        let keys = [('w', 17), ('e', 18), ('r', 19), ('o', 24), ('d', 32), ('n', 49), (' ', 57)];
        for letter in text.chars() {
            session.person_taps_in_shell(&[keys.iter().find(|it| it.0 == letter).unwrap().1]);
        }
    });
}

#[test]
#[ignore = "tools/rig gnome"]
fn xwayland_apps_are_worked() {
    let stage = Stage::on(Session::gnome_with_xwayland(true), "");
    xwayland::clicks_land_where_they_were_aimed(&stage);
    xwayland::a_copied_password_is_withheld(&stage);
}

#[test]
#[ignore = "tools/rig gnome"]
fn without_the_extension_an_xwayland_app_has_one_window() {
    let stage = Stage::on(Session::gnome_with_xwayland(false), "");
    let _app = stage.form("gtk3", "Form");
    let listed = stage.agent.did("list_windows", json!({}));
    assert_eq!(listed["windows"].as_array().unwrap().len(), 1, "{listed}");
}
