//! A click lands on what was named.

use serde_json::{Value, json};

use crate::common::apps::letter_text;
use crate::common::site::Site;
use crate::common::stage::{Stage, assert_has};

/// With the mouse, and not by asking the app.
fn click(stage: &Stage, window: &Value, target: &str) -> Value {
    stage
        .agent
        .did("click_target", json!({"window": window, "target": target, "backend": "software"}))
}

#[test]
#[ignore = "tools/rig apps"]
fn in_gtk_and_qt_at_every_scale_with_a_left_handed_mouse() {
    let qt = ["1", "1.25", "1.5", "1.75", "2"].map(|scale| ("qt", "QT_SCALE_FACTOR", scale));
    let gtk = ["gtk3", "gtk4"].map(|toolkit| (toolkit, "GDK_SCALE", "2"));
    for (toolkit, variable, scale) in qt.into_iter().chain(gtk) {
        let stage = Stage::with_variables("", &[(variable, scale)]);
        stage.session.display.run("xmodmap", &["-e", "pointer = 3 2 1"]);
        let app = stage.form(toolkit, "Form");
        stage.place("Form", [500, 300]);
        for target in ["Agree", "Send"] {
            click(&stage, &json!("Form"), target);
        }
        assert_eq!(app.next()["agree"], true, "{toolkit} at {scale}");
    }
}

fn in_browser(open: fn(&Stage, &str, Option<&str>) -> Value, scale: Option<&str>, gdk_scale: &str) {
    in_browser_on(Stage::with_variables("", &[("GDK_SCALE", gdk_scale)]), open, scale);
}

pub fn in_browser_on(
    stage: Stage,
    open: fn(&Stage, &str, Option<&str>) -> Value,
    scale: Option<&str>,
) {
    let site = Site::serve("article.html");
    let window = open(&stage, &site.url, scale);
    for name in ["Two", "Six", "Four"] {
        click(&stage, &window, name);
        assert_eq!(site.next(), name, "{scale:?}");
    }
    let on = |target| json!({"window": window, "target": target, "backend": "software"});
    assert_has(&stage.agent.refused("covered", "click_target", on("Under"))["message"], "cookies");
    let error = stage.agent.refused("ambiguous", "click_target", on("Same"));
    assert_eq!(error["details"]["found"][0]["candidates"].as_array().unwrap().len(), 2, "{error}");
    // The browser's own controls may count in other units than its page.
    click(&stage, &window, "the sea");
    stage.agent.wait(json!({"window": window, "roles": ["field"], "containing": "#sea"}));
    click(&stage, &window, "Back button");
    stage
        .agent
        .wait(json!({"window": window, "roles": ["field"], "containing": "#sea", "gone": true}));
}

#[test]
#[ignore = "tools/rig apps"]
fn in_chromium_at_every_scale() {
    ["1", "1.25", "1.5", "2"].into_iter().for_each(|it| in_browser(Stage::chromium, Some(it), "1"));
}

#[test]
#[ignore = "tools/rig apps"]
fn in_firefox_at_every_scale() {
    for (scale, gdk_scale) in [(None, "1"), (Some("1.5"), "1"), (None, "2")] {
        in_browser(Stage::firefox, scale, gdk_scale);
    }
}

#[test]
#[ignore = "tools/rig apps"]
fn in_writers_toolbar_menus_and_dialogs() {
    for scale in ["1", "2"] {
        let stage = Stage::with_variables("", &[("GDK_SCALE", scale)]);
        let agent = &stage.agent;
        let window = stage.writer(&["H2O".to_owned()]);
        assert_eq!(agent.outline("letter").matches("menu 'Format'").count(), 1);
        agent.did("press_key", json!({"window": window, "chord": "ctrl+a"}));
        agent.did("click_target", json!({"window": window, "target": "Subscript"}));
        let xml = stage.save_letter(&window);
        assert!(xml.contains(r#"text-position="sub"#) && !xml.contains("break-before"), "{scale}");
        assert_eq!(letter_text(&xml), "H2O");

        let closed = json!({"window": window, "target": "Export as PDF menu item"});
        assert_has(
            &agent.refused("not_found", "click_target", closed)["message"],
            "'File' > 'Export As'",
        );
        for target in ["File menu", "Export As", "Export as PDF menu item"] {
            agent.did("click_target", json!({"window": window, "target": target}));
        }
        agent.wait(json!({"window": "PDF Options"}));
        agent.did("click_target", json!({"window": "PDF Options", "target": "Export button"}));
        agent.wait(json!({"window": "Export", "roles": ["field"]}));
        let path = stage.daemon.home.path("letter.pdf");
        agent.did("set_save_path_in_dialog", json!({"window": "Export", "path": path}));
        crate::common::until("the PDF", || {
            std::fs::read(&path).is_ok_and(|it| it.starts_with(b"%PDF"))
        });
    }
}

#[test]
#[ignore = "tools/rig apps"]
fn a_window_on_another_workspace_is_brought_into_view_first() {
    let stage = Stage::usual();
    let app = stage.form("qt", "Form");
    let actions = [
        ("type_text", json!({"window": "Form", "text": "Ada"})),
        ("click_target", json!({"window": "Form", "target": "Send"})),
    ];
    for (workspace, (operation, params)) in ["1", "2"].into_iter().zip(actions) {
        stage.session.manage(&["-r", "Form", "-t", workspace]);
        stage.agent.until("Form", |window| window["visible_fraction"] == 0.0);
        assert_eq!(stage.agent.did(operation, params)["raised"], true);
        stage.agent.until("Form", |window| window["visible_fraction"] == 1.0);
    }
    assert_eq!(app.next()["name"], "Ada");
}

#[test]
#[ignore = "tools/rig apps"]
fn qts_context_menu_is_part_of_what_changed_and_can_be_used() {
    let stage = Stage::with_variables("", &[("QT_SCALE_FACTOR", "1.25")]);
    let agent = &stage.agent;
    let mut app = stage.form("qt", "Form");
    agent.did("type_text", json!({"window": "Form", "text": "Ada"}));
    let opened = agent
        .did("click_target", json!({"window": "Form", "target": "Name field", "button": "right"}));
    assert_eq!(opened["menu_open"], true, "{opened}");
    assert_has(&opened["changes"], "menuitem 'Undo");
    let undo = agent.element("Form", "menuitem 'Undo");
    assert_eq!(agent.did("click_element", json!({"element": undo}))["menu_open"], false);
    assert_eq!(app.order("send")[0]["name"], "");
}

#[test]
#[ignore = "tools/rig apps"]
fn a_control_under_another_is_not_clicked() {
    let stage = Stage::usual();
    let mut app = stage.form("qt", "Form");
    app.order("cover_send");
    let send = json!({"window": "Form", "target": "Send", "backend": "software"});
    assert_has(&stage.agent.refused("covered", "click_target", send)["message"], "'Cover'");
    app.assert_untouched();
}
