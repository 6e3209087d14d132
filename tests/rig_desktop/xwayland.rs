//! X11 apps on a Wayland desktop.

use serde_json::json;

use crate::common::stage::Stage;
use crate::common::{eventually, until};

/// Each click comes from another window, since XWayland misplaces a move that enters one.
pub fn clicks_land_where_they_were_aimed(stage: &Stage) {
    let agent = &stage.agent;
    let apps = [("Left", 10), ("Right", 600)].map(|(title, x)| {
        let app = stage.form("gtk3", title);
        agent.did(
            "set_window",
            json!({"window": title, "x": x, "y": 60, "width": 660, "height": 500}),
        );
        (title, app)
    });
    for (title, app) in apps.iter().cycle().take(4) {
        agent.did("click_target", json!({"window": title, "target": "Canvas"}));
        let [pressed, _released] = [app.next(), app.next()];
        assert!(pressed["at"][0].as_u64().unwrap().abs_diff(80) <= 2, "{title}: {pressed}");
    }
}

/// The app marks what it copies as a password manager does.
pub fn a_copied_password_is_withheld(stage: &Stage) {
    let mut app = stage.form("qt", "Vault");
    let read = || stage.agent.envelope("get_clipboard", json!({}));
    for order in ["copy_secret_as_utf8 hunter2", "copy_secret hunter2"] {
        app.order("copy plain");
        until("the text", || read()["data"]["text"] == "plain");
        app.order(order);
        let answer =
            eventually("the next copy", || Some(read()).filter(|it| it["data"]["text"] != "plain"));
        assert_eq!(answer["error"]["details"]["reason"], "off_limits", "{order}: {answer}");
    }

    // KDE leaves the password on the X11 clipboard unless an X11 window is in front.
    stage.agent.did("set_window", json!({"window": "Vault", "state": "minimized"}));
    stage.agent.did("set_clipboard", json!({"text": "ours"}));
    until("the later text", || read()["data"]["text"] == "ours");
}
