//! The config as a whole: its history, undo, import and export.

use std::collections::HashSet;
use std::time::SystemTime;

use super::editing::{ConfigEdit, ConfigEditor, REDACTED_LINE};
use super::*;
use crate::config::{Config, ConfigFile, save};
use crate::home::read_text;
use crate::import::{self};

handlers! {
    GetConfigHistory => get_config_history,
    ClearConfigHistory => clear_config_history,
    UndoConfigChange => undo_config_change,
    ImportKeymap => import_keymap,
    GetXppenMappings => get_xppen_mappings,
}

/// The config may hold secrets. A caller other than the person sees only added keymap lines that
/// are still in the file, and only if it may edit the keymap.
fn redact(call: &CallContext, change: &ConfigChangeRecord, config: &Config) -> String {
    if change.has_settings || !call.caller.has(Scope::Configure) {
        return REDACTED_LINE.to_owned();
    }
    let current: HashSet<&str> = config.text.lines().map(str::trim).collect();
    let is_still_present = |line: &&str| {
        let added = line.strip_prefix("+ ").map(str::trim);
        added.is_some_and(|added| current.contains(added) && !added.contains('#'))
    };
    let mut lines: Vec<&str> = change
        .diff
        .lines()
        .map(|it| if is_still_present(&it) { it } else { REDACTED_LINE })
        .collect();
    lines.dedup();
    lines.iter().flat_map(|line| [line, "\n"]).collect()
}

async fn get_config_history(
    call: CallContext,
    config: Arc<ConfigFile>,
    HistoryParams { limit }: HistoryParams,
) -> OpResult<ConfigHistory> {
    let current = config.current();
    let mut changes: Vec<ConfigChangeRecord> =
        config.history.read(|all| all.newest_first().take(limit).cloned().collect());
    for change in changes.iter_mut().filter(|_| !call.is_person()) {
        change.diff = redact(&call, change, &current);
    }
    Ok(ConfigHistory { changes, revision: current.revision() })
}

async fn clear_config_history(config: Arc<ConfigFile>, _: NoParams) -> OpResult<ConfigHistory> {
    let file = config.clone();
    run_blocking(move || file.clear_history()).await.map_err(|error| {
        ErrorCode::InternalError.with_message(format!("history.json still holds them: {error}"))
    })?;
    Ok(ConfigHistory { changes: Vec::new(), revision: config.current().revision() })
}

async fn undo_config_change(
    editor: ConfigEditor,
    UndoParams { change: named, alone, mut options }: UndoParams,
) -> OpResult<EditResult> {
    let ConfigEditor { call, config, .. } = editor.clone();
    if named.is_some() && call.caller.is_voice_agent {
        return Err(ErrorCode::PermissionDenied
            .with_message("a voice command takes back one change at a time"));
    }
    let file = config.clone();
    let current = run_blocking(move || file.reload_if_changed()).await;
    // Pin the revision, since the undo is computed against the current config.
    options.revision.get_or_insert(current.revision());
    let found = config.history.read(|all| all.find_undo_target(named));
    let unknown =
        || ErrorCode::NotFoundResource.with_message("the history has no such change to take back");
    let (change, before) = found.ok_or_else(unknown)?;
    let after = config.history.read(|all| all.text_after(change.id, &current.text));
    let too_old = || {
        OpError::invalid("alone", "that change is too old for this; go back to before it instead")
    };
    let after = alone.then(|| after.ok_or_else(too_old)).transpose()?;
    let is_undone = |it: &&ConfigChangeRecord| it.id == change.id || (it.id > change.id && !alone);
    let is_persons = config
        .history
        .read(|all| all.newest_first().filter(is_undone).any(ConfigChangeRecord::is_by_user));
    let (summary, undoes) = match named.filter(|_| !alone) {
        Some(id) => (format!("go back to before change {id}"), None),
        None => (format!("undo: {}", change.summary), Some(change.id)),
    };
    let propose = move |config: &Config| match &after {
        Some(after) => config.without_change(&before, after),
        None => config.with_text(&before),
    };
    let is_private = is_persons && !call.is_person();
    ConfigEdit { summary, undoes, is_private, build_config: propose }.apply(editor, options).await
}

async fn import_keymap(
    editor: ConfigEditor,
    ImportParams { text, system, options }: ImportParams,
) -> OpResult<ImportReport> {
    if text.is_none() && !editor.call.is_person() {
        return Err(OpError::missing("text", "import_keymap"));
    }
    let read_driver_file =
        || anyhow::Ok(read_text(&import::find_driver_config()?, import::MAX_FILE_BYTES)?);
    let read =
        run_blocking(move || import::read(&text.map_or_else(read_driver_file, Ok)?, system)).await;
    let imported = Arc::new(read.map_err(|error| OpError::invalid("text", format!("{error:#}")))?);
    let file = editor.config.clone();
    let source = imported.clone();
    let before = file.current();
    let summary = "import a keymap".to_owned();
    let propose = move |config: &Config| source.apply_to(config);
    let edited = ConfigEdit::new(summary, propose).apply(editor, options).await?;
    // The history also has the old text, so a failed backup loses nothing.
    let backup = edited
        .changed
        .then(|| save::write_backup(&file.path, "before-import", &before.text).ok())
        .flatten();
    let system = imported.system;
    let left_out = imported.skipped.clone();
    let notes = imported.notes.clone();
    Ok(ImportReport {
        edited,
        system,
        left_out,
        notes,
        backup: backup.map(|path| path.display().to_string()),
    })
}

async fn get_xppen_mappings(config: Arc<ConfigFile>, _: NoParams) -> OpResult<Mappings> {
    let now = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
    Ok(Mappings { mappings: import::export(&config.current().keymap, &now) })
}
