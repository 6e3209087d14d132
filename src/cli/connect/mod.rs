//! `padhelm connect`: registers the stdio bridge with an MCP client.

mod edit;

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::ValueEnum;
use edit::{Entry, Format};
use serde::{Deserialize, Serialize};

use super::say;
use crate::actions::ask;
use crate::auth::sha256;
use crate::checkup::{Finding, Health};
use crate::home::{Home, read_text};
use crate::platform;

/// Claude Code keeps much history in its file.
const MAX_FILE_BYTES: u64 = 128 << 20;

#[derive(clap::Args)]
pub struct Options {
    #[arg(ignore_case = true)]
    client: McpClient,
    /// Take padhelm out again
    #[arg(long)]
    undo: bool,
    /// Show the change and make none
    #[arg(long)]
    dry_run: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum McpClient {
    Claude,
    Codex,
    ClaudeDesktop,
    Cursor,
    Vscode,
}

/// What it takes to put a file back exactly, for as long as nobody else has changed it.
#[derive(Serialize, Deserialize)]
struct Receipt {
    version: u32,
    before: Option<String>,
    after_sha256: String,
}

impl McpClient {
    fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    /// Behind any link, so that a file in a dotfiles repository is changed where it is.
    fn file(self) -> anyhow::Result<(PathBuf, Format)> {
        let dirs = directories::BaseDirs::new().context("this user has no home folder")?;
        let (home, config) = (dirs.home_dir(), dirs.config_dir());
        let folder = |name, usual| {
            std::env::var_os(name).filter(|it| !it.is_empty()).map_or(usual, PathBuf::from)
        };
        let (path, format) = match self {
            McpClient::Claude => (
                folder("CLAUDE_CONFIG_DIR", home.into()).join(".claude.json"),
                Format::Json("mcpServers", true),
            ),
            McpClient::Codex => {
                (folder("CODEX_HOME", home.join(".codex")).join("config.toml"), Format::Toml)
            }
            McpClient::ClaudeDesktop => (
                config.join("Claude/claude_desktop_config.json"),
                Format::Json("mcpServers", false),
            ),
            McpClient::Cursor => (home.join(".cursor/mcp.json"), Format::Json("mcpServers", false)),
            McpClient::Vscode => (config.join("Code/User/mcp.json"), Format::Json("servers", true)),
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

/// Whole or not at all, and with the permissions that it had.
fn write(path: &Path, text: Option<&str>) -> std::io::Result<()> {
    let Some(text) = text else { return std::fs::remove_file(path) };
    std::fs::create_dir_all(path.with_file_name(""))?;
    let mut file = atomic_write_file::AtomicWriteFile::open(path)?;
    file.write_all(text.as_bytes())?;
    file.commit()
}

fn entry() -> anyhow::Result<Entry> {
    let binary = std::env::current_exe().context("cannot find padhelm's own binary")?;
    // A link on the PATH outlives the versioned folder that a package manager points it to.
    let on_path = which::which("padhelm")
        .ok()
        .filter(|it| it.is_absolute() && it.canonicalize().is_ok_and(|it| it == binary));
    let home = std::env::var_os("PADHELM_HOME").and_then(|home| std::path::absolute(home).ok());
    Ok(Entry {
        command: on_path.unwrap_or(binary).display().to_string(),
        home: home.map(|it| it.display().to_string()),
    })
}

/// No lines of context, since those around it often hold other servers' keys.
fn show(path: &Path, before: &str, after: &str) {
    say(path.display());
    let changes = similar::TextDiff::from_lines(before, after);
    for change in
        changes.iter_all_changes().filter(|change| change.tag() != similar::ChangeTag::Equal)
    {
        say(format_args!("{} {}", change.tag(), change.value().trim_end()));
    }
}

pub fn run(home: &Home, Options { client, undo, dry_run }: Options) -> anyhow::Result<()> {
    let ((path, format), name) = (client.file()?, client.name());
    let untouched = || format!("{} was left as it is; mend it, and try again", path.display());
    let before = read(&path).with_context(untouched)?;
    let text = before.as_deref().unwrap_or_default();
    let receipt_file = home.state_file(&format!("connected-{name}.json"));
    let receipt =
        read(&receipt_file).ok().flatten().and_then(|it| serde_json::from_str::<Receipt>(&it).ok());
    let receipt = receipt.filter(|receipt| receipt.after_sha256 == sha256(text));
    let after = match &receipt {
        Some(receipt) if undo => receipt.before.clone(),
        None if undo && format.registered(text).with_context(untouched)?.is_none() => {
            before.clone()
        }
        _ => Some(
            format.edit(text, (!undo).then(entry).transpose()?.as_ref()).with_context(untouched)?,
        ),
    };
    if after == before {
        say(format_args!(
            "{name} is {}; nothing was changed",
            if undo { "not connected" } else { "connected already" }
        ));
        return Ok(());
    }
    show(&path, text, after.as_deref().unwrap_or_default());
    if dry_run {
        say("This was a dry run; nothing was changed.");
        return Ok(());
    }
    if !undo {
        let after_sha256 = sha256(after.as_deref().unwrap_or_default());
        let receipt = Receipt {
            version: 1,
            before: receipt.map_or(before, |earlier| earlier.before),
            after_sha256,
        };
        home.create()?;
        platform::write_private(&receipt_file, &serde_json::to_vec(&receipt)?)?;
    }
    write(&path, after.as_deref()).with_context(|| format!("cannot write {}", path.display()))?;
    if undo {
        // There is none if padhelm was registered by hand.
        _ = std::fs::remove_file(receipt_file);
        say(format_args!("Undone. Restart {name} for it to notice."));
    } else {
        say(format_args!(
            "Connected. Restart {name} for it to notice; `padhelm connect {name} --undo` takes this back."
        ));
    }
    Ok(())
}

/// Starts the program that each client would start.
pub async fn check() -> Finding {
    let (mut working, mut faults) = (Vec::new(), Vec::new());
    for &client in McpClient::value_variants() {
        let (name, Ok((path, format))) = (client.name(), client.file()) else { continue };
        match read(&path).and_then(|text| format.registered(&text.unwrap_or_default())) {
            Ok(None) => {}
            Ok(Some(command)) if command.is_empty() => {
                working.push(format!("{name} (over HTTP, not tried)"))
            }
            Ok(Some(command)) => match ask(&command, &["--version"]).await {
                Ok(_) => working.push(name),
                Err(error) => {
                    faults.push(format!("{name}: {error:#}; `padhelm connect {name}` mends it"))
                }
            },
            Err(error) => {
                faults.push(format!("{name}: {}: {error:#}; mend that file", path.display()))
            }
        }
    }
    match (faults.is_empty(), working.is_empty()) {
        (false, _) => Finding::new("clients", Health::Failed, faults.join("\n")),
        (true, true) => Finding::new(
            "clients",
            Health::Off,
            "none is connected; `padhelm connect CLIENT` registers one",
        ),
        (true, false) => {
            Finding::new("clients", Health::Ok, format!("connected: {}", working.join(", ")))
        }
    }
}
