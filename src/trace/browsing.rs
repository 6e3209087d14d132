//! Reads and deletes stored traces, for the user to browse.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::evidence::{Evidence, RecordedRequest, read_json};
use super::shelving::{MARK, action_folders, folder_name, folders_in, remove_action};
use crate::api::Turn;

const MAX_TURNS: usize = 50;
const MAX_ACTIONS: usize = 500;
const MAX_PICTURE_BYTES: u64 = 32 << 20;
/// Pairs of a picture's file stem and its key in `evidence.json`.
const PICTURES: [(&str, &str); 3] =
    [("before", "before"), ("after", "after"), ("screenshot", "taken")];

pub struct Action {
    pub id: String,
    pub started_at: u64,
    pub request: RecordedRequest,
    pub evidence: Evidence,
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Parses the time from an action's folder name, which is `action-time-random`.
fn time_of(action: &Path) -> Option<u64> {
    name_of(action).rsplit('-').nth(1)?.parse().ok()
}

/// Joins caller-supplied `names` to `root`, sanitized so that they cannot escape it.
fn under(root: &Path, names: &[&str]) -> PathBuf {
    let is_plain = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    let safe = |name: &&str| if is_plain(name) { (*name).to_owned() } else { folder_name(name) };
    root.join(names.iter().map(safe).collect::<PathBuf>())
}

/// Lists the traced turns, newest first.
pub fn turns(root: &Path) -> Vec<Turn> {
    let mut all = BTreeMap::<PathBuf, Turn>::new();
    for action in action_folders(root) {
        let Some((started_at, folder)) = time_of(&action).zip(action.parent()) else { continue };
        let turn = all.entry(folder.to_owned()).or_insert_with(|| Turn {
            session: folder.parent().map(name_of).unwrap_or_default(),
            turn: name_of(folder),
            started_at,
            actions: 0,
            failures: 0,
        });
        turn.started_at = turn.started_at.min(started_at);
        turn.actions += 1;
        turn.failures += usize::from(action.join("error.json").exists());
    }
    let mut turns: Vec<Turn> = all.into_values().collect();
    turns.sort_by_key(|turn| Reverse(turn.started_at));
    turns.truncate(MAX_TURNS);
    turns
}

/// Returns a turn's actions, oldest first, and the number omitted.
pub fn actions(root: &Path, session: &str, turn: &str) -> (Vec<Action>, usize) {
    let folders = folders_in(under(root, &[session, turn]));
    let mut folders: Vec<_> = folders.filter_map(|it| Some((time_of(&it)?, it))).collect();
    folders.sort();
    let read = |(started_at, folder): &(u64, PathBuf)| {
        Some(Action {
            id: name_of(folder),
            started_at: *started_at,
            request: read_json(&folder.join("request.json"))?,
            evidence: read_json(&folder.join("evidence.json"))?,
        })
    };
    let omitted = folders.len().saturating_sub(MAX_ACTIONS);
    (folders.iter().take(MAX_ACTIONS).filter_map(read).collect(), omitted)
}

/// Deletes a session or one of its turns. Returns the number of actions deleted.
pub fn delete(root: &Path, session: &str, turn: Option<&str>) -> std::io::Result<usize> {
    let chosen = under(root, &Vec::from_iter([session].into_iter().chain(turn)));
    let mut actions = action_folders(root);
    actions.retain(|action| action.starts_with(&chosen) && action.join(MARK).exists());
    actions.iter().try_for_each(|action| remove_action(action)).map(|()| actions.len())
}

impl Action {
    pub fn pictures(&self) -> Vec<&'static str> {
        let taken = PICTURES
            .iter()
            .filter(|it| self.evidence.screenshots.get(it.1).is_some_and(Value::is_string));
        taken.map(|picture| picture.0).collect()
    }
}

/// Returns the media type and bytes. `names` are the session, turn, action and picture.
pub fn picture(root: &Path, names: [&str; 4]) -> Option<(&'static str, Vec<u8>)> {
    [("jpg", "image/jpeg"), ("png", "image/png")].into_iter().find_map(|(extension, kind)| {
        let file = under(root, &names).with_extension(extension);
        file.symlink_metadata().ok().filter(|it| it.is_file() && it.len() <= MAX_PICTURE_BYTES)?;
        Some((kind, std::fs::read(file).ok()?))
    })
}
