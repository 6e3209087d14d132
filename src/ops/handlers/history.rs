//! The config as a whole: its past, going back to it, and taking over another program's.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::SystemTime;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::NoParams;
use super::editing::{Edit, Edited, Terms, WITHHELD};
use crate::auth::{Role, Scope};
use crate::config::{Change, Config, saving};
use crate::home::read_text;
use crate::import::{self, System};
use crate::ops::{Call, Code, OpError, OpResult};
use crate::rescue::in_background;

#[derive(Deserialize, JsonSchema)]
pub struct Count {
    /// How many at most.
    #[serde(default = "usual_limit")]
    #[schemars(range(min = 1, max = 200))]
    limit: usize,
}

fn usual_limit() -> usize {
    20
}

/// The config's changes.
#[derive(Serialize, JsonSchema)]
pub struct History {
    /// The newest first.
    changes: Vec<Change>,
    revision: String,
}

/// The file may hold secrets, so others than the person see only added lines that still stand in
/// the keymap, and only if they may edit it.
fn redact(call: &Call, change: &Change, config: &Config) -> String {
    if change.has_settings || !call.caller.has(Scope::Configure) {
        return WITHHELD.to_owned();
    }
    let current: HashSet<&str> = config.text.lines().map(str::trim).collect();
    let stands = |line: &&str| {
        let added = line.strip_prefix("+ ").map(str::trim);
        added.is_some_and(|added| current.contains(added) && !added.contains('#'))
    };
    let mut lines: Vec<&str> =
        change.diff.lines().map(|it| if stands(&it) { it } else { WITHHELD }).collect();
    lines.dedup();
    lines.iter().flat_map(|line| [line, "\n"]).collect()
}

pub async fn get_config_history(call: Call, Count { limit }: Count) -> OpResult<History> {
    let config = call.config.current();
    let mut changes: Vec<Change> =
        call.config.history.read(|all| all.newest_first().take(limit).cloned().collect());
    for change in changes.iter_mut().filter(|_| !call.agent().is_person) {
        change.diff = redact(&call, change, &config);
    }
    Ok(History { changes, revision: config.revision() })
}

pub async fn clear_config_history(call: Call, _: NoParams) -> OpResult<History> {
    let file = call.config.clone();
    in_background(move || file.clear_history()).await.map_err(|error| {
        Code::InternalError.because(format!("history.json still holds them: {error}"))
    })?;
    Ok(History { changes: Vec::new(), revision: call.config.current().revision() })
}

#[derive(Deserialize, JsonSchema)]
pub struct Undo {
    /// Goes back to just before the change with this id, and so takes back all later ones too.
    /// Without it, takes back the newest change that stands.
    change: Option<u64>,
    /// Takes back `change` alone, and keeps the later ones.
    #[serde(default)]
    alone: bool,
    #[serde(flatten)]
    terms: Terms,
}

pub async fn undo_config_change(
    call: Call,
    Undo { change: named, alone, mut terms }: Undo,
) -> OpResult<Edited> {
    if named.is_some() && call.caller.is_voice_agent {
        return Err(
            Code::PermissionDenied.because("a voice command takes back one change at a time")
        );
    }
    let file = call.config.clone();
    let current = in_background(move || file.catch_up()).await;
    // What is restored was chosen for the config as it is now.
    terms.revision.get_or_insert(current.revision());
    let found = call.config.history.read(|all| all.to_undo(named));
    let unknown = || Code::NotFoundResource.because("the history has no such change to take back");
    let (change, before) = found.ok_or_else(unknown)?;
    let after = call.config.history.read(|all| all.text_after(change.id, &current.text));
    let too_old = || {
        OpError::invalid("alone", "that change is too old for this; go back to before it instead")
    };
    let after = alone.then(|| after.ok_or_else(too_old)).transpose()?;
    let is_undone = |it: &&Change| it.id == change.id || (it.id > change.id && !alone);
    let is_persons = call
        .config
        .history
        .read(|all| all.newest_first().filter(is_undone).any(Change::is_persons));
    let (summary, undoes) = match named.filter(|_| !alone) {
        Some(id) => (format!("go back to before change {id}"), None),
        None => (format!("undo: {}", change.summary), Some(change.id)),
    };
    let propose = move |config: &Config| match &after {
        Some(after) => config.without_change(&before, after),
        None => config.with_text(&before),
    };
    let is_private = is_persons && call.caller.role != Role::Person;
    Edit { summary, undoes, is_private, propose }.make(call, terms).await
}

#[derive(Deserialize, JsonSchema)]
pub struct Import {
    /// The text of XP-Pen's config.xml, or of the adapter's xppen-mappings.json. The person may leave it out, for the driver's own file.
    text: Option<String>,
    /// The system that wrote it, if its key codes do not show that.
    system: Option<System>,
    #[serde(flatten)]
    terms: Terms,
}

/// What an import changed, and what it could not carry over.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct ImportReport {
    #[serde(flatten)]
    edited: Edited,
    system: System,
    left_out: Vec<String>,
    notes: Vec<String>,
    /// A copy of the config as it was.
    backup: Option<String>,
}

pub async fn import_keymap(
    call: Call,
    Import { text, system, terms }: Import,
) -> OpResult<ImportReport> {
    if text.is_none() && call.caller.role != Role::Person {
        return Err(OpError::missing("text", "import_keymap"));
    }
    let drivers_own = || anyhow::Ok(read_text(&import::find()?, import::MAX_FILE_BYTES)?);
    let read =
        in_background(move || import::read(&text.map_or_else(drivers_own, Ok)?, system)).await;
    let imported = Arc::new(read.map_err(|error| OpError::invalid("text", format!("{error:#}")))?);
    let (file, source) = (call.config.clone(), imported.clone());
    let (before, summary) = (file.current(), "import a keymap".to_owned());
    let propose = move |config: &Config| source.apply_to(config);
    let edited = Edit::new(summary, propose).make(call, terms).await?;
    // The history has it too, so a copy that cannot be made loses nothing.
    let backup = edited
        .changed
        .then(|| saving::keep_copy(&file.path, "before-import", &before.text).ok())
        .flatten();
    let (system, left_out, notes) =
        (imported.system, imported.left_out.clone(), imported.notes.clone());
    Ok(ImportReport {
        edited,
        system,
        left_out,
        notes,
        backup: backup.map(|path| path.display().to_string()),
    })
}

/// The keymap in the shape of the adapter's xppen-mappings.json.
#[derive(Serialize, JsonSchema)]
pub struct Mappings {
    mappings: Value,
}

pub async fn get_xppen_mappings(call: Call, _: NoParams) -> OpResult<Mappings> {
    let now = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
    Ok(Mappings { mappings: import::export(&call.config.current().keymap, &now) })
}
