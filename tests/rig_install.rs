//! Tests an installed binary, with no other project files available.

use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;
use x11rb::connection::Connection;
use x11rb::protocol::Event;

use crate::common::bridge::Bridge;
use crate::common::x11::Display;
use crate::common::{Home, binary, eventually, report, repository, until};

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

#[test]
#[ignore = "tools/rig install"]
fn it_serves_the_hud_and_replays_a_capture() {
    assert!(!Path::new(&binary()).starts_with(repository()));
    let home = Home::new();
    let reports = [report(&[2], 0), report(&[], 0), report(&[], 1), report(&[], 1)];
    let lines = reports
        .iter()
        .zip(0..)
        .map(|(bytes, at)| format!("{}\n", json!({"ts": at * 20, "bytes": bytes})));
    home.write("capture.jsonl", &lines.collect::<String>());
    let daemon = home.start_with(&["--dry-run", "--replay", "capture.jsonl"]);
    until("the replay", || daemon.get("get_wheel_value")["value"] == 2);
    assert_eq!(daemon.get("get_current_layer")["layer"], 2);

    assert!(daemon.request("GET", "/", &[], "").body.contains("<html"));
    for file in files_under(&repository().join("hud")) {
        let path = format!("/{}", file.strip_prefix(repository()).unwrap().display());
        assert_eq!(daemon.request("GET", &path, &[], "").status, 200, "{path}");
    }
}

#[test]
#[ignore = "tools/rig install"]
fn with_default_settings_an_agent_types_and_the_pad_halts_it() {
    const KEY_H: u8 = 43;
    const KEY_I: u8 = 31;
    const ENTER: u8 = 36;
    // The rig starts the server, since the clean root has none.
    let display = Display { name: std::env::var("DISPLAY").unwrap(), ..Display::absent() };
    let window = display.bare_window();
    let next_stroke = || {
        eventually("a key", || match window.poll_for_event().unwrap()? {
            Event::KeyPress(key) => Some((key.detail, true)),
            Event::KeyRelease(key) => Some((key.detail, false)),
            _ => None,
        })
    };
    // It waits for the release too, or the key could stay down for the next run on this server.
    let expect_tap = |key| assert_eq!([next_stroke(), next_stroke()], [(key, true), (key, false)]);
    let mut home = Home::new();
    home.env.push(("DISPLAY", display.name.clone()));
    let mut daemon = home.start_with(&["--replay", "pad", "--input", "software"]);
    let mut agent = Bridge::ready(&daemon.home, &[]);
    let typing = json!({"operation": "type_text", "params": {"text": "hi"}});

    let typed = agent.tool("mcpaql_execute", typing.clone());
    assert_eq!(typed["success"], true, "{typed}");
    expect_tap(KEY_H);
    expect_tap(KEY_I);

    daemon.tap(8);
    until("the halt", || daemon.get("get_status")["helm"]["halted"] == true);
    assert_eq!(agent.tool("mcpaql_execute", typing)["error"]["details"]["reason"], "halted");
    daemon.tap(9);
    expect_tap(ENTER);
}

#[test]
#[ignore = "tools/rig install"]
fn it_holds_the_extension_and_the_service_files() {
    let mut home = Home::new();
    home.env.push(("XDG_CURRENT_DESKTOP", "GNOME".to_owned()));
    home.program(
        "gsettings",
        r#"if [ "$1" = set ]; then echo "$4" >"$3"; else cat "$3" || echo '[]'; fi"#,
    );
    home.program("dbus-run-session", r#"exec "$@""#);
    let ran = home.run(&["desktop", "setup"]);
    assert!(ran.ok, "{ran:?}");
    let source = files_under(&repository().join("src/platform/linux/gnome/extension"));
    let source = source.iter().filter(|it| it.extension().is_some_and(|it| it == "js"));
    for file in source {
        let name = file.file_name().unwrap().display();
        let installed =
            home.read(&format!(".local/share/gnome-shell/extensions/padhelm@padhelm.org/{name}"));
        assert_eq!(installed, std::fs::read_to_string(file).unwrap(), "{name}");
    }

    let serve = format!("{} serve --port 0 --dry-run --replay pad", binary());
    let start = format!(
        "setsid {serve} >/dev/null 2>&1 & echo $! >pid; until [ -s daemon.json ]; do sleep 0.05; done"
    );
    let cases = format!(
        "*' start '*) {start};; *UnitFileState*) echo enabled;; *MainPID*) cat pid || echo 0;;"
    );
    home.program("systemctl", &format!(r#"case "$*" in {cases} esac"#));
    let ran = home.run(&["service", "install"]);
    assert!(ran.ok && home.run(&["stop"]).ok, "{ran:?}");
    let unit = home.read(".config/systemd/user/padhelm.service");
    assert!(unit.contains(&format!("ExecStart=\":{}\"", binary())), "{unit}");
    let has_rules = Path::new("/usr/lib/udev/rules.d/70-padhelm.rules").exists();
    assert_eq!(ran.out.contains("sudo "), !has_rules, "{ran:?}");
}

#[test]
#[ignore = "tools/rig install"]
fn another_user_cannot_open_the_huds_link() {
    const OWNER: u32 = 60_001;
    let home = Home::new();
    home.shell(&format!("chown -R {OWNER} ."));
    // The owner may not enter the binary's folder.
    let program = std::fs::File::open(binary()).unwrap();
    let mut serve = Command::new(format!("/proc/self/fd/{}", program.as_raw_fd()));
    serve.args(["serve", "--port", "0", "--dry-run", "--replay", "pad"]);
    serve.env_clear().env("PADHELM_HOME", home.path("")).current_dir(home.path("")).uid(OWNER);
    let daemon = home.start_as(serve);

    let code = daemon.link.split_once("#code=").unwrap().1.split(' ').next();
    let (port, body) = (daemon.port, json!({"code": code}).to_string());
    let request = format!(
        "POST /auth/hud HTTP/1.1\r\nhost: 127.0.0.1:{port}\r\ncontent-type: application/json\r\n\
         content-length: {}\r\n\r\n{body}",
        body.len()
    );
    let script =
        format!(r#"exec 3<>/dev/tcp/127.0.0.1/{port}; printf %s "$0" >&3; head -c 12 <&3"#);
    for (user, status) in [(OWNER + 1, "HTTP/1.1 403"), (OWNER, "HTTP/1.1 200")] {
        let output = Command::new("bash").args(["-c", &script, &request]).uid(user).output();
        assert_eq!(String::from_utf8_lossy(&output.unwrap().stdout), status);
    }
}
