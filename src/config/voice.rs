//! The `[voice]` section. The `voice` module fills in unset values, which depend on the system.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use super::values::{absolute_path, non_empty_string, path, required, url};
use crate::keymap::{ParseError, ValueNode};
use crate::program::Program;

const MAX_RUN_SECONDS: u64 = 600;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct VoiceConfig {
    pub agent: Option<Program>,
    pub time_limit: Option<Duration>,
    pub servers: Vec<McpServerConfig>,
    pub drop_folder: Option<PathBuf>,
    pub recorder: Option<Program>,
    pub transcriber: Option<TranscriberConfig>,
    pub language: Option<String>,
    pub superwhisper: SuperWhisperConfig,
}

/// An extra MCP server for the voice agent, and the tools that it may call there.
#[derive(Clone, Debug, PartialEq)]
pub struct McpServerConfig {
    pub name: String,
    pub transport: McpTransport,
    pub tools: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum McpTransport {
    Command(Program, BTreeMap<String, String>),
    Url(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum TranscriberConfig {
    WhisperCpp { command: Program, model: PathBuf },
    Endpoint { url: String, model: String, key_file: Option<PathBuf> },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SuperWhisperConfig {
    pub disabled: bool,
    pub folder: Option<PathBuf>,
    pub mode_key: Option<String>,
    pub mode_name: Option<String>,
}

/// Restricts the characters, since the name goes into other programs' flags and config keys.
fn validate_name(name: &str, node: &ValueNode) -> Result<String, ParseError> {
    let is_plain =
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    let error = || node.error("this name is not valid", "use letters, digits, `_` and `-`");
    is_plain.then(|| name.to_owned()).ok_or_else(error)
}

fn read_program(node: &ValueNode) -> Result<Program, ParseError> {
    let mut program = match node.text().map(str::trim) {
        Ok(name) if !name.contains(' ') || name.contains(['/', '\\']) => {
            Program::new(&non_empty_string(node)?, Vec::new())
        }
        _ => Program::read(node)?,
    };
    if program.name.contains('/') {
        program.name = absolute_path(&program.name, node)?.display().to_string();
    }
    Ok(program)
}

fn read_server((name, node): (&str, ValueNode)) -> Result<McpServerConfig, ParseError> {
    if name.eq_ignore_ascii_case("padhelm") {
        return Err(node.name_error("the agent always gets padhelm itself", "remove this server"));
    }
    let table = node.table(&["command", "env", "url", "tools"])?;
    let variable = |(name, value): (&str, ValueNode)| {
        Ok((validate_name(name, &value)?, value.text()?.to_owned()))
    };
    let env = table.read("env", |env| env.entries()?.into_iter().map(variable).collect())?;
    let transport = match (table.read("command", read_program)?, table.read("url", url)?) {
        (Some(command), None) => McpTransport::Command(command, env.unwrap_or_default()),
        (None, Some(url)) => McpTransport::Url(url),
        _ => return Err(node.error("a server has a `command` or a `url`", "give one of them")),
    };
    let tools = required(&table, &node, "tools", |list| {
        let items = list.items("the tools that the agent may use: [\"mcp_aql_read\"]")?;
        items.iter().map(|tool| validate_name(tool.text()?.trim(), tool)).collect()
    })?;
    Ok(McpServerConfig { name: validate_name(name, &node)?, transport, tools })
}

fn read_whisper(node: &ValueNode) -> Result<TranscriberConfig, ParseError> {
    let table = node.table(&["model", "command"])?;
    let command =
        table.read("command", read_program)?.unwrap_or(Program::new("whisper-cli", Vec::new()));
    Ok(TranscriberConfig::WhisperCpp { command, model: required(&table, node, "model", path)? })
}

fn read_endpoint(node: &ValueNode) -> Result<TranscriberConfig, ParseError> {
    let table = node.table(&["url", "model", "key_file"])?;
    Ok(TranscriberConfig::Endpoint {
        url: required(&table, node, "url", url)?,
        model: table.read("model", non_empty_string)?.unwrap_or("whisper-1".to_owned()),
        key_file: table.read("key_file", path)?,
    })
}

fn read_superwhisper(node: &ValueNode) -> Result<SuperWhisperConfig, ParseError> {
    let table = node.table(&["enabled", "folder", "mode_key", "mode_name"])?;
    Ok(SuperWhisperConfig {
        disabled: table.read("enabled", ValueNode::flag)? == Some(false),
        folder: table.read("folder", path)?,
        mode_key: table.read("mode_key", non_empty_string)?,
        mode_name: table.read("mode_name", non_empty_string)?,
    })
}

pub fn read(node: &ValueNode) -> Result<VoiceConfig, ParseError> {
    #[rustfmt::skip]
    let table = node.table(&[
        "agent", "timeout_s", "servers", "drop_folder", "recorder", "language", "whisper", "endpoint", "superwhisper",
    ])?;
    let transcriber =
        match (table.read("whisper", read_whisper)?, table.read("endpoint", read_endpoint)?) {
            (Some(_), Some(_)) => {
                return Err(
                    node.error("two ways to transcribe are set", "keep `whisper` or `endpoint`")
                );
            }
            (whisper, endpoint) => whisper.or(endpoint),
        };
    let servers =
        table.read("servers", |all| all.entries()?.into_iter().map(read_server).collect())?;
    Ok(VoiceConfig {
        agent: table.read("agent", read_program)?,
        time_limit: table
            .read("timeout_s", |it| it.number(1..=MAX_RUN_SECONDS))?
            .map(Duration::from_secs),
        servers: servers.unwrap_or_default(),
        drop_folder: table.read("drop_folder", path)?,
        recorder: table.read("recorder", read_program)?,
        transcriber,
        language: table
            .read("language", |it| validate_name(&non_empty_string(it)?.to_lowercase(), it))?,
        superwhisper: table.read("superwhisper", read_superwhisper)?.unwrap_or_default(),
    })
}
