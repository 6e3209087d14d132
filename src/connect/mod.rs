//! Registers the stdio bridge with an MCP client.

mod edit;

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::ValueEnum;
use edit::{ClientConfigFormat, ServerEntry};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::actions::run_utility;
use crate::api::{ConnectParams, ConnectResult, McpClient};
use crate::auth::sha256;
use crate::home::{Home, read_text};
use crate::platform;

/// Claude Code keeps much history in its file.
const MAX_FILE_BYTES: u64 = 128 << 20;

/// The data to restore a client's file exactly, provided nothing else has changed it since.
#[derive(Serialize, Deserialize)]
struct UndoRecord {
    version: u32,
    before: Option<String>,
    after_sha256: String,
    /// The fallback if the file has changed since: padhelm's previous entry, or null.
    entry_before: Value,
}

impl McpClient {
    fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    /// The client's config file. Resolves symlinks, so a file in a dotfiles repo is edited there.
    fn config_file(self) -> anyhow::Result<(PathBuf, ClientConfigFormat)> {
        let dirs = directories::BaseDirs::new().context("this user has no home folder")?;
        let home = dirs.home_dir();
        let config = dirs.config_dir();
        let folder = |name, default| {
            std::env::var_os(name).filter(|it| !it.is_empty()).map_or(default, PathBuf::from)
        };
        let (path, format) = match self {
            McpClient::Claude => (
                folder("CLAUDE_CONFIG_DIR", home.into()).join(".claude.json"),
                ClientConfigFormat::Json("mcpServers", true),
            ),
            McpClient::Codex => (
                folder("CODEX_HOME", home.join(".codex")).join("config.toml"),
                ClientConfigFormat::Toml,
            ),
            McpClient::ClaudeDesktop => (
                config.join("Claude/claude_desktop_config.json"),
                ClientConfigFormat::Json("mcpServers", false),
            ),
            McpClient::Cursor => {
                (home.join(".cursor/mcp.json"), ClientConfigFormat::Json("mcpServers", false))
            }
            McpClient::Vscode => {
                (config.join("Code/User/mcp.json"), ClientConfigFormat::Json("servers", true))
            }
        };
        Ok((path.canonicalize().unwrap_or(path), format))
    }
}

fn read(path: &Path) -> anyhow::Result<Option<String>> {
    match read_text(path, MAX_FILE_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        text => Ok(Some(text?)),
    }
}

/// Writes atomically and keeps the permissions. `None` deletes the file.
fn write(path: &Path, text: Option<&str>) -> std::io::Result<()> {
    let Some(text) = text else { return std::fs::remove_file(path) };
    std::fs::create_dir_all(path.with_file_name(""))?;
    let mut file = atomic_write_file::AtomicWriteFile::open(path)?;
    file.write_all(text.as_bytes())?;
    file.commit()
}

fn home_from_env() -> Option<PathBuf> {
    std::path::absolute(std::env::var_os("PADHELM_HOME")?).ok()
}

fn server_entry(keep_home: bool) -> anyhow::Result<ServerEntry> {
    let binary = std::env::current_exe().context("cannot find padhelm's own binary")?;
    // Prefer a symlink on the PATH: it survives upgrades, unlike the versioned folder it points to.
    let on_path = which::which("padhelm")
        .ok()
        .filter(|it| it.is_absolute() && it.canonicalize().is_ok_and(|it| it == binary));
    Ok(ServerEntry {
        command: on_path.unwrap_or(binary).display().to_string(),
        home: home_from_env().filter(|_| keep_home).map(|it| it.display().to_string()),
    })
}

/// Diffs only padhelm's entry, and hides nested values, which may be secrets.
fn diff(entries: [&Value; 2]) -> String {
    let [before, after] = entries.map(|entry| {
        let mut entry = entry.clone();
        let tables =
            entry.as_object_mut().into_iter().flatten().filter_map(|(_, it)| it.as_object_mut());
        tables
            .flatten()
            .filter(|(name, _)| *name != "PADHELM_HOME")
            .for_each(|(_, it)| *it = "(hidden)".into());
        if entry.is_null() { String::new() } else { format!("padhelm: {entry:#}\n") }
    });
    let diff = similar::TextDiff::from_lines(&before, &after);
    diff.iter_all_changes().map(|it| format!("{} {}\n", it.tag(), it.value().trim_end())).collect()
}

impl UndoRecord {
    fn matches_text(&self, text: &str) -> bool {
        self.after_sha256 == sha256(text)
    }

    /// Updates the record so that, after repeated connects, undo restores the original file.
    fn merge(
        earlier: Option<UndoRecord>,
        before: Option<String>,
        entry_before: Value,
        after: &str,
    ) -> UndoRecord {
        let after_sha256 = sha256(after);
        match earlier {
            None => UndoRecord { version: 1, before, entry_before, after_sha256 },
            Some(earlier) if earlier.matches_text(&before.unwrap_or_default()) => {
                UndoRecord { after_sha256, ..earlier }
            }
            Some(earlier) => earlier,
        }
    }
}

/// The file's new text, or `None` if the file should not exist.
fn new_file_text(
    format: ClientConfigFormat,
    before: Option<&str>,
    undo_record: Option<&UndoRecord>,
    request: &ConnectParams,
) -> anyhow::Result<Option<String>> {
    let text = before.unwrap_or_default();
    match undo_record {
        _ if !request.undo => format.add_entry(text, &server_entry(request.keep_home)?).map(Some),
        Some(receipt) if receipt.matches_text(text) => Ok(receipt.before.clone()),
        _ if format.read_entry(text)?.is_null() => Ok(before.map(str::to_owned)),
        _ => format
            .replace_entry(text, undo_record.map_or(&Value::Null, |it| &it.entry_before))
            .map(Some),
    }
}

pub fn apply(home: &Home, request: ConnectParams) -> anyhow::Result<ConnectResult> {
    let ConnectParams { client, undo, dry_run, keep_home } = request;
    let (path, format) = client.config_file()?;
    let name = client.name();
    let untouched = || format!("{} was left as it is; fix it, and try again", path.display());
    ensure!(!path.is_symlink(), "{}: it is a broken symlink", untouched());
    let undo_file = home.state_file(&format!("connected-{name}.json"));
    let undo_record = read(&undo_file).ok().flatten().and_then(|it| serde_json::from_str(&it).ok());
    let before = read(&path).with_context(untouched)?;
    let after = new_file_text(format, before.as_deref(), undo_record.as_ref(), &request)
        .with_context(untouched)?;
    let outcome = |changed, diff, note| ConnectResult {
        changed,
        file: path.display().to_string(),
        diff,
        note,
    };
    if after == before {
        let state = if undo { "not connected" } else { "connected already" };
        return Ok(outcome(
            false,
            String::new(),
            format!("{name} is {state}; nothing was changed"),
        ));
    }
    let [entry_before, entry_after] =
        [&before, &after].map(|text| format.read_entry(text.as_deref().unwrap_or_default()));
    let entry_before = entry_before?;
    let diff = diff([&entry_before, &entry_after?]);
    if dry_run {
        return Ok(outcome(false, diff, "This was a dry run; nothing was changed.".to_owned()));
    }
    if let Some(after) = after.as_ref().filter(|_| !undo) {
        home.create()?;
        let undo_record = UndoRecord::merge(undo_record, before, entry_before, after);
        platform::write_private(&undo_file, &serde_json::to_vec(&undo_record)?)?;
    }
    write(&path, after.as_deref()).with_context(|| format!("cannot write {}", path.display()))?;
    let note = if undo {
        // The file is missing if padhelm was registered by hand.
        _ = std::fs::remove_file(undo_file);
        format!("Undone. Restart {name} for it to notice.")
    } else {
        let home = home_from_env().filter(|_| !keep_home).map(
            |_| " The PADHELM_HOME that is set now was not recorded; `--keep-home` does that.",
        );
        format!(
            "Connected. Restart {name} for it to notice; `padhelm connect {name} --undo` takes this back.{}",
            home.unwrap_or_default()
        )
    };
    Ok(outcome(true, diff, note))
}

/// Runs each client's registered command. Returns the clients that work, and the errors.
pub async fn test_clients() -> (Vec<String>, Vec<String>) {
    let mut working = Vec::new();
    let mut errors = Vec::new();
    for &client in McpClient::value_variants() {
        let (name, Ok((path, format))) = (client.name(), client.config_file()) else { continue };
        match read(&path).and_then(|text| format.read_entry(&text.unwrap_or_default())) {
            Ok(Value::Null) => {}
            Ok(entry) if !entry["command"].is_string() => {
                working.push(format!("{name} (over HTTP, not tried)"))
            }
            Ok(entry) => {
                match run_utility(entry["command"].as_str().unwrap_or_default(), &["--version"])
                    .await
                {
                    Ok(_) => working.push(name),
                    Err(error) => {
                        errors.push(format!("{name}: {error:#}; `padhelm connect {name}` fixes it"))
                    }
                }
            }
            Err(error) => {
                errors.push(format!("{name}: {}: {error:#}; fix that file", path.display()))
            }
        }
    }
    (working, errors)
}
