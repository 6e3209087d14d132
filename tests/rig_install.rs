//! Tests an installed binary, with no other project files available.

use std::path::{Path, PathBuf};

use crate::common::{Home, binary, report, repository, until};
use serde_json::json;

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
