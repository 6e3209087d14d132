//! Runs the voice agent once, in an empty temporary folder.

use std::path::Path;
use std::time::Duration;

use anyhow::Context;
use tokio::process::Command;

use super::env_var;
use super::invocation::{AgentCli, AgentContext};
use crate::actions::{ProcessOutput, run_utility, run_with_stdin};
use crate::config::VoiceConfig;
use crate::platform;
use crate::program::Program;

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(120);

/// The daemon's URL and token, and the agent's instructions.
pub struct AgentAccess<'a> {
    pub url: &'a str,
    pub token: &'a str,
    pub instructions: &'a str,
}

pub fn time_limit(config: &VoiceConfig) -> Duration {
    config.time_limit.unwrap_or(DEFAULT_TIME_LIMIT)
}

fn program(config: &VoiceConfig) -> (Program, AgentCli) {
    match &config.agent {
        Some(program) => (program.clone(), AgentCli::detect(&program.name)),
        None => {
            let name = env_var("VOICE_CLAUDE_BIN").unwrap_or("claude".to_owned());
            (Program::new(&name, Vec::new()), AgentCli::Claude)
        }
    }
}

/// Dropping the future kills the agent and its descendants.
pub async fn run(
    config: &VoiceConfig,
    runs_folder: &Path,
    access: AgentAccess<'_>,
    transcript: &str,
) -> anyhow::Result<ProcessOutput> {
    // Not the shared temporary folder, since agents take instructions from the folders above theirs.
    let scratch =
        platform::create_private_dir(runs_folder).and_then(|()| tempfile::tempdir_in(runs_folder));
    let scratch = scratch.context("no folder can be made for the agent")?;
    let [mcp_config, instructions, empty] =
        ["mcp.json", "instructions.md", "empty"].map(|name| scratch.path().join(name));
    let also_allowed = env_var("VOICE_ALLOWED_TOOLS").unwrap_or_default();
    let also_allowed = also_allowed.split([' ', ',']).filter(|name| name.starts_with("mcp__"));
    let context = AgentContext {
        transcript,
        instructions: access.instructions,
        instructions_file: &instructions.to_string_lossy(),
        mcp_config_file: &mcp_config.to_string_lossy(),
        url: access.url,
        token: access.token,
        servers: &config.servers,
        extra_allowed_tools: &also_allowed.map(str::to_owned).collect::<Vec<_>>(),
    };
    platform::write_private(&mcp_config, context.mcp_config().to_string().as_bytes())?;
    std::fs::write(&instructions, access.instructions)?;
    std::fs::create_dir(&empty)?;

    let (program, dialect) = program(config);
    let invocation = context.invocation(dialect, &program.args);
    let mut command = Command::new(&program.name);
    command.args(invocation.args).envs(invocation.env).current_dir(&empty);
    run_with_stdin(command, invocation.stdin.as_bytes())
        .await
        .map_err(|error| anyhow::anyhow!("{error}, or set `agent` under [voice]"))
}

pub fn lacks_default_agent(config: &VoiceConfig) -> bool {
    config.agent.is_none()
        && env_var("VOICE_CLAUDE_BIN").is_none()
        && which::which("claude").is_err()
}

/// Checks that the agent exists and, for a known CLI, that its help lists the confining flags.
pub async fn check_agent(config: &VoiceConfig) -> anyhow::Result<String> {
    let (Program { name, .. }, dialect) = program(config);
    let found = which::which(&name).ok().with_context(|| {
        format!("`{name}` was not found; install it, or set `agent` under [voice]")
    })?;
    let Some((help, flags)) = dialect.requirements() else {
        return Ok(format!("{} is there; it was not started", found.display()));
    };
    let help = run_utility(&found.to_string_lossy(), help).await?;
    match flags.iter().find(|flag| !help.contains(**flag)) {
        Some(flag) => anyhow::bail!("`{name}` lacks {flag}, which confines it; upgrade it"),
        None => {
            Ok(format!("{} starts and can be confined; its login was not tried", found.display()))
        }
    }
}
