//! `padhelm doctor`: tries every part, and goes on after a failure.

use std::process::ExitCode;

use serde_json::json;

use super::client::Client;
use super::{connect, lifecycle, say};
use crate::board::{Dock, Watch};
use crate::checkup::{Finding, Health, try_surroundings};
use crate::config::{self, Config};
use crate::desktop::Desktop;
use crate::events::Events;
use crate::home::Home;
use crate::keypad;
use crate::platform::{self, BackEnd};
use crate::service::{Service, udev};

/// Parts of the names of programs that hold the pad or the board, in lower case.
const RIVALS: [&str; 6] =
    ["pentablet", "xppen", "xp-pen", "opentabletdri", "ack05d", "clawtouch-mcp"];

fn config(home: &Home) -> (Finding, Option<Config>) {
    let path = home.config_file();
    match config::check(&path, &path) {
        Ok(config) => (
            Finding::new("config", Health::Ok, format!("{} is sound", path.display())),
            Some(config),
        ),
        Err(_) if path.symlink_metadata().is_err() => (
            Finding::new(
                "config",
                Health::Off,
                format!("the first start writes {}", path.display()),
            ),
            None,
        ),
        Err(rejected) => (Finding::new("config", Health::Failed, rejected.render(&path)), None),
    }
}

/// Opens the devices itself, which only works while no daemon has them.
async fn without_daemon(config: Option<Config>) -> Vec<Finding> {
    let config = config.unwrap_or_else(Config::built_in);
    let pads = config.pads_in_use().into_iter().map(keypad::try_opening);
    let mut pads: Vec<_> =
        pads.map(|(link, message)| Finding::of_link("pad", link, message)).collect();
    let watch = Watch::default();
    drop(Dock::new(None, Events::default(), watch.clone()).open());
    let board = watch.state().map(|board| Finding::of_link("board", board.state, board.message));
    let surroundings = try_surroundings(&config.voice, &Desktop::default(), false).await;
    pads.splice(1..1, board.into_iter().chain(surroundings));
    pads
}

fn through_daemon(home: &Home) -> anyhow::Result<(String, Vec<Finding>)> {
    let client = Client::connect(home)?;
    let status = client.status()?;
    let (version, own) =
        (status["version"].as_str().unwrap_or_default(), env!("CARGO_PKG_VERSION"));
    anyhow::ensure!(
        version == own,
        "version {version} runs, and this is {own}; run `padhelm restart`"
    );
    let findings =
        serde_json::from_value(client.operation("check_parts", &json!({}))?["findings"].take())?;
    Ok((format!("process {} answers on port {}", status["pid"], client.port), findings))
}

async fn service(home: &Home) -> Finding {
    let Some(service) = Service::installed(home) else {
        return Finding::new(
            "service",
            Health::Off,
            "not installed; `padhelm service install` starts padhelm at login",
        );
    };
    match service.standing().await {
        Ok(standing) if standing.has_failed => {
            Finding::new("service", Health::Failed, lifecycle::describe(&service, &standing))
        }
        Ok(standing) => {
            let status =
                if standing.enabled && standing.pid.is_some() { Health::Ok } else { Health::Off };
            Finding::new("service", status, lifecycle::describe(&service, &standing))
        }
        Err(error) => Finding::new(
            "service",
            Health::Failed,
            format!("{error:#}; run `padhelm service install` again"),
        ),
    }
}

fn rivals() -> Finding {
    let is_rival = |name: &String| RIVALS.iter().any(|rival| name.to_lowercase().contains(rival));
    let found = platform::program_names().map(|names| names.into_iter().find(is_rival));
    match found {
        Ok(None) => Finding::new(
            "rivals",
            Health::Ok,
            "no other driver for the pad or the board is running",
        ),
        Ok(Some(name)) => {
            let name = crate::words::shorten(&name, 120);
            Finding::new(
                "rivals",
                Health::Failed,
                format!(
                    "`{name}` may take or double the input; quit it, and take it out of the autostart"
                ),
            )
        }
        Err(error) => Finding::new(
            "rivals",
            Health::Off,
            format!("the running programs cannot be listed: {error}"),
        ),
    }
}

async fn examine(home: &Home) -> Vec<Finding> {
    let (config_finding, config) = config(home);
    let (daemon, mut parts) = match through_daemon(home) {
        Ok((detail, parts)) => (Ok(detail), parts),
        Err(error) => (Err(error), without_daemon(config).await),
    };
    let needs_rules = |finding: &&mut Finding| finding.detail.contains(platform::UDEV_RULES);
    for finding in parts.iter_mut().filter(needs_rules) {
        if let Ok(Some(command)) = udev::install_command(home) {
            finding.detail += &format!(":\n{command}");
        }
    }
    let rest = [service(home).await, connect::check().await, rivals()];
    [config_finding, Finding::of("daemon", daemon)].into_iter().chain(parts).chain(rest).collect()
}

pub async fn run(home: &Home, as_json: bool) -> ExitCode {
    let findings = examine(home).await;
    let ok = findings.iter().all(|finding| finding.status != Health::Failed);
    if as_json {
        say(format_args!("{:#}", json!({"ok": ok, "checks": findings})));
    } else {
        for Finding { part, status, detail } in &findings {
            let status = ["ok", "off", "FAILED"][*status as usize];
            say(format_args!(
                "{status:<7}{part:<9}{}",
                detail.replace('\n', &format!("\n{:16}", ""))
            ));
        }
    }
    if ok { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
