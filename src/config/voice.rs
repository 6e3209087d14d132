//! The `[voice]` section. The `voice` module fills in unset values, which depend on the system.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use super::values::{path, required, url, whole_path, word};
use crate::keymap::{Mistake, Node};
use crate::program::Program;

const MAX_RUN_SECONDS: u64 = 600;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct VoiceConfig {
    pub agent: Option<Program>,
    pub time_limit: Option<Duration>,
    pub servers: Vec<McpServer>,
    pub drop_folder: Option<PathBuf>,
    pub recorder: Option<Program>,
    pub transcriber: Option<Transcriber>,
    pub language: Option<String>,
    pub superwhisper: SuperWhisper,
}

/// An extra MCP server for the voice agent, and the tools that it may call there.
#[derive(Clone, Debug, PartialEq)]
pub struct McpServer {
    pub name: String,
    pub reach: Reach,
    pub tools: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reach {
    Command(Program, BTreeMap<String, String>),
    Url(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Transcriber {
    WhisperCpp { command: Program, model: PathBuf },
    Endpoint { url: String, model: String, key_file: Option<PathBuf> },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SuperWhisper {
    pub disabled: bool,
    pub folder: Option<PathBuf>,
    pub mode_key: Option<String>,
    pub mode_name: Option<String>,
}

/// Restricts the characters, since the name goes into other programs' flags and config keys.
fn plain_name(name: &str, node: &Node) -> Result<String, Mistake> {
    let is_plain =
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    let mistake = || node.mistake("this name is not valid", "use letters, digits, `_` and `-`");
    is_plain.then(|| name.to_owned()).ok_or_else(mistake)
}

fn program(node: &Node) -> Result<Program, Mistake> {
    let mut program = match node.text().map(str::trim) {
        Ok(name) if !name.contains(' ') || name.contains(['/', '\\']) => {
            Program::new(&word(node)?, Vec::new())
        }
        _ => Program::read(node)?,
    };
    if program.name.contains('/') {
        program.name = whole_path(&program.name, node)?.display().to_string();
    }
    Ok(program)
}

fn server((name, node): (&str, Node)) -> Result<McpServer, Mistake> {
    if name.eq_ignore_ascii_case("padhelm") {
        return Err(node.misnamed("the agent always gets padhelm itself", "remove this server"));
    }
    let table = node.table(&["command", "env", "url", "tools"])?;
    let variable =
        |(name, value): (&str, Node)| Ok((plain_name(name, &value)?, value.text()?.to_owned()));
    let env = table.read("env", |env| env.entries()?.into_iter().map(variable).collect())?;
    let reach = match (table.read("command", program)?, table.read("url", url)?) {
        (Some(command), None) => Reach::Command(command, env.unwrap_or_default()),
        (None, Some(url)) => Reach::Url(url),
        _ => return Err(node.mistake("a server has a `command` or a `url`", "give one of them")),
    };
    let tools = required(&table, &node, "tools", |list| {
        let items = list.items("the tools that the agent may use: [\"mcp_aql_read\"]")?;
        items.iter().map(|tool| plain_name(tool.text()?.trim(), tool)).collect()
    })?;
    Ok(McpServer { name: plain_name(name, &node)?, reach, tools })
}

fn whisper(node: &Node) -> Result<Transcriber, Mistake> {
    let table = node.table(&["model", "command"])?;
    let command =
        table.read("command", program)?.unwrap_or(Program::new("whisper-cli", Vec::new()));
    Ok(Transcriber::WhisperCpp { command, model: required(&table, node, "model", path)? })
}

fn endpoint(node: &Node) -> Result<Transcriber, Mistake> {
    let table = node.table(&["url", "model", "key_file"])?;
    Ok(Transcriber::Endpoint {
        url: required(&table, node, "url", url)?,
        model: table.read("model", word)?.unwrap_or("whisper-1".to_owned()),
        key_file: table.read("key_file", path)?,
    })
}

fn superwhisper(node: &Node) -> Result<SuperWhisper, Mistake> {
    let table = node.table(&["enabled", "folder", "mode_key", "mode_name"])?;
    Ok(SuperWhisper {
        disabled: table.read("enabled", Node::flag)? == Some(false),
        folder: table.read("folder", path)?,
        mode_key: table.read("mode_key", word)?,
        mode_name: table.read("mode_name", word)?,
    })
}

pub fn read(node: &Node) -> Result<VoiceConfig, Mistake> {
    #[rustfmt::skip]
    let table = node.table(&[
        "agent", "timeout_s", "servers", "drop_folder", "recorder", "language", "whisper", "endpoint", "superwhisper",
    ])?;
    let transcriber = match (table.read("whisper", whisper)?, table.read("endpoint", endpoint)?) {
        (Some(_), Some(_)) => {
            return Err(
                node.mistake("two ways to transcribe are set", "keep `whisper` or `endpoint`")
            );
        }
        (whisper, endpoint) => whisper.or(endpoint),
    };
    let servers = table.read("servers", |all| all.entries()?.into_iter().map(server).collect())?;
    Ok(VoiceConfig {
        agent: table.read("agent", program)?,
        time_limit: table
            .read("timeout_s", |it| it.number(1..=MAX_RUN_SECONDS))?
            .map(Duration::from_secs),
        servers: servers.unwrap_or_default(),
        drop_folder: table.read("drop_folder", path)?,
        recorder: table.read("recorder", program)?,
        transcriber,
        language: table.read("language", |it| plain_name(&word(it)?.to_lowercase(), it))?,
        superwhisper: table.read("superwhisper", superwhisper)?.unwrap_or_default(),
    })
}
