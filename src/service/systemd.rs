//! A systemd user unit.

use std::path::{Path, PathBuf};

use anyhow::Context;
use async_trait::async_trait;

use super::{ServiceDefinition, ServiceManager, fill_template, read_env_vars};
use crate::actions::run_utility;
use crate::home::Home;
use crate::logging::LogError;
use crate::platform::SessionVariables;

const UNIT: &str = "padhelm.service";
const TEMPLATE: &str = include_str!("../../systemd/padhelm.service");
const GRAPHICAL_TARGET: &str = "graphical-session.target";

pub struct Systemd(PathBuf);

async fn systemctl(args: &[&str]) -> anyhow::Result<String> {
    run_utility("systemctl", &[&["--user"], args].concat()).await
}

async fn property(unit: &str, name: &str) -> anyhow::Result<String> {
    systemctl(&["show", "--value", "--property", name, unit]).await
}

fn quote(word: &str) -> String {
    let escaped =
        word.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n").replace('\r', r"\r");
    format!("\"{}\"", escaped.replace('%', "%%"))
}

fn render(definition: &ServiceDefinition, target: &str) -> String {
    // The colon keeps systemd from expanding `$` in the arguments.
    let program = quote(&format!(":{}", definition.binary.display()));
    let command: Vec<String> =
        [program].into_iter().chain(definition.args.iter().map(|arg| quote(arg))).collect();
    let line = |(name, value): &(&str, String)| {
        format!("Environment={}", quote(&format!("{name}={value}")))
    };
    let environment: Vec<String> = definition.environment.iter().map(line).collect();
    let command = command.join(" ");
    let environment = environment.join("\n");
    fill_template(
        TEMPLATE,
        &[
            ("TAG", &definition.home_tag),
            ("COMMAND", &command),
            ("ENVIRONMENT", &environment),
            ("TARGET", target),
        ],
    )
}

impl Systemd {
    pub fn new(dirs: &directories::BaseDirs) -> Systemd {
        Systemd(dirs.config_dir().join("systemd/user").join(UNIT))
    }
}

/// The desktop session's variables from systemd's user manager, if it runs this home's daemon.
pub async fn systemd_session_variables(home: &Home) -> Option<SessionVariables> {
    std::env::var_os("INVOCATION_ID").and(super::Service::installed(home))?;
    let all = systemctl(&["show-environment"]).await.log_err("reading systemd's environment")?;
    let pairs = all.lines().filter_map(|line| line.split_once('='));
    SessionVariables::from_vars(pairs.map(|(name, value)| (name.to_owned(), value.to_owned())))
}

#[async_trait]
impl ServiceManager for Systemd {
    fn file(&self) -> &Path {
        &self.0
    }

    async fn prepare(&self, mut definition: ServiceDefinition) -> anyhow::Result<String> {
        let desktop = property(GRAPHICAL_TARGET, "ActiveState").await;
        let unreachable = "systemd's user manager cannot be reached; install from a login on the desktop, \
                           or start `padhelm` from its autostart";
        if desktop.context(unreachable)? == "active" {
            return Ok(render(&definition, GRAPHICAL_TARGET));
        }
        // A bare window manager tells systemd neither that it runs nor where its display is.
        definition.environment.extend(read_env_vars(&["DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY"]));
        Ok(render(&definition, "default.target"))
    }

    async fn enable(&self) -> anyhow::Result<()> {
        systemctl(&["daemon-reload"]).await?;
        systemctl(&["reenable", UNIT]).await.map(drop)
    }

    async fn disable(&self) -> anyhow::Result<()> {
        systemctl(&["disable", UNIT]).await.map(drop)
    }

    async fn start(&self) -> anyhow::Result<()> {
        // Resets the start rate limit. Fails harmlessly if the unit is not loaded.
        systemctl(&["reset-failed", UNIT]).await.log_err("resetting the unit's failed state");
        systemctl(&["start", UNIT]).await.map(drop)
    }

    async fn stop(&self) -> anyhow::Result<()> {
        match property(UNIT, "ActiveState").await?.as_str() {
            "inactive" | "failed" => Ok(()),
            _ => systemctl(&["stop", UNIT]).await.map(drop),
        }
    }

    async fn clean_up(&self) -> anyhow::Result<()> {
        systemctl(&["reset-failed", UNIT]).await.log_err("resetting the unit's failed state");
        systemctl(&["daemon-reload"]).await.map(drop)
    }

    async fn is_enabled(&self) -> anyhow::Result<bool> {
        Ok(property(UNIT, "UnitFileState").await? == "enabled")
    }

    async fn pid(&self) -> anyhow::Result<Option<u32>> {
        Ok(property(UNIT, "MainPID").await?.parse().ok().filter(|&pid| pid != 0))
    }

    async fn has_failed(&self) -> anyhow::Result<bool> {
        Ok(property(UNIT, "ActiveState").await? == "failed")
    }

    fn enable_command(&self) -> String {
        format!("systemctl --user enable --now {UNIT}")
    }

    fn log_command(&self, _: &Path) -> String {
        format!("journalctl --user --unit {UNIT}")
    }
}
