//! Checks the daemon's setup: config, service, MCP clients and conflicting drivers.

use crate::api::{Finding, Health};
use crate::config::{self, Config};
use crate::home::Home;
use crate::service::{Service, udev};
use crate::{connect, platform};

/// Lower-case name fragments of other programs that claim the pad or the board.
const RIVALS: [&str; 6] =
    ["pentablet", "xppen", "xp-pen", "opentabletdri", "ack05d", "clawtouch-mcp"];

pub fn config(home: &Home) -> (Finding, Option<Config>) {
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
            Finding::new("service", Health::Failed, service.describe(&standing))
        }
        Ok(standing) => {
            let status =
                if standing.enabled && standing.pid.is_some() { Health::Ok } else { Health::Off };
            Finding::new("service", status, service.describe(&standing))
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

/// Tests each registered MCP client by starting the command it is configured with.
async fn clients() -> Finding {
    match connect::try_all().await {
        (_, faults) if !faults.is_empty() => {
            Finding::new("clients", Health::Failed, faults.join("\n"))
        }
        (working, _) if working.is_empty() => Finding::new(
            "clients",
            Health::Off,
            "none is registered; `padhelm connect CLIENT` registers one",
        ),
        (working, _) => {
            Finding::new("clients", Health::Ok, format!("registered: {}", working.join(", ")))
        }
    }
}

/// Appends the setup findings to `parts`, and the install command to any that needs the udev rules.
pub async fn complete(home: &Home, parts: &mut Vec<Finding>) {
    let needs_rules = |finding: &&mut Finding| finding.detail.contains(platform::UDEV_RULES);
    for finding in parts.iter_mut().filter(needs_rules) {
        if let Ok(Some(command)) = udev::install_command(home) {
            finding.detail += &format!(":\n{command}");
        }
    }
    parts.extend([service(home).await, clients().await, rivals()]);
}
