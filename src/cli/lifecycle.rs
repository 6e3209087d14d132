//! Starts and stops the daemon, directly or as a service.

use std::time::Duration;

use anyhow::{Context, bail, ensure};

use super::client::{Client, DaemonIdentity, poll};
use super::say;
use crate::home::Home;
use crate::service::{Service, udev};
use crate::{daemon, platform};

const SETTLE_WITHIN: Duration = Duration::from_secs(15);
/// Longer than the daemon takes to release its keys.
const QUIT_WITHIN: Duration = Duration::from_secs(7);

#[derive(clap::Subcommand)]
pub enum ServiceCommand {
    /// Start padhelm now and at every login, with these flags; run it again after an upgrade
    Install(daemon::Options),
    /// Stop the service and remove it; the config and the state stay
    Uninstall,
    /// Show whether it is installed, enabled and running; exits 0 only if it runs
    Status,
}

pub fn restart(home: &Home) -> anyhow::Result<()> {
    let client = Client::connect(home)?;
    let before = client.status::<DaemonIdentity>()?.started_at;
    let session = platform::SessionVariables::own().map(serde_urlencoded::to_string).transpose()?;
    client.control(&format!("restart?{}", session.unwrap_or_default()))?;
    let is_back = || {
        let status = Client::connect(home).and_then(|client| client.status::<DaemonIdentity>());
        status.ok().filter(|now| now.started_at != before)
    };
    poll(SETTLE_WITHIN, is_back).context("padhelm has not come back; run `padhelm` to see why")?;
    say("padhelm has restarted");
    Ok(())
}

/// Asks the daemon to stop, then signals it, then kills it.
pub async fn stop(home: &Home) -> anyhow::Result<()> {
    // Write the marker here too, since a hung or crashed daemon cannot.
    let marked = home.mark_stopped();
    // The lock proves that the pid is still the daemon's, and has not been reused.
    let running = home.address().filter(|_| home.is_occupied());
    let pid = running.context("padhelm is not running; start it with `padhelm`")?.pid;
    let is_gone = || {
        poll(QUIT_WITHIN, || (home.address() != running || !home.is_occupied()).then_some(()))
            .is_some()
    };
    let asked = Client::connect(home).and_then(|client| client.control("stop"));
    if asked.is_err() || !is_gone() {
        match Service::installed(home) {
            // The service manager would treat a kill as a crash, and restart it.
            Some(service) if service.standing().await.is_ok_and(|it| it.pid == Some(pid)) => {
                service.stop().await?
            }
            _ => platform::end_process(pid, false),
        }
        if !is_gone() {
            platform::end_process(pid, true);
            ensure!(
                is_gone(),
                "process {pid} cannot be ended; end it as its owner, or restart the computer"
            );
        }
    }
    say(match home.address() == running {
        true => "padhelm hung and was killed; a key that it held stays down until it starts again",
        false => "padhelm has stopped",
    });
    marked.context("the stop could not be saved, so an agent could start padhelm again")
}

async fn install(home: &Home, options: &daemon::Options) -> anyhow::Result<()> {
    options.check()?;
    if let Some(command) = udev::install_command(home)? {
        say(format_args!("To give it the pad, the board and uinput, run this once:\n  {command}"));
    }
    let service = Service::of(home)?;
    service.install(options.service_arguments()?).await?;
    // A manually started daemon holds the lock that the service needs.
    if home.is_occupied() {
        stop(home).await?;
    }
    service.start().await?;
    let is_up = poll(SETTLE_WITHIN * 4, || home.address().filter(|_| home.is_occupied()));
    is_up.with_context(|| {
        format!("the service is installed, but did not start; `{}` says why", service.log_command())
    })?;
    say(format_args!("padhelm runs, and starts at login, through {}", service.file().display()));
    Ok(())
}

pub async fn service(home: &Home, command: ServiceCommand) -> anyhow::Result<()> {
    match command {
        ServiceCommand::Install(options) => install(home, &options).await?,
        ServiceCommand::Uninstall => say(match Service::of(home)?.uninstall().await? {
            true => "the service is removed",
            false => "no service was installed",
        }),
        ServiceCommand::Status => {
            let service = Service::installed(home)
                .context("no service is installed; `padhelm service install` does that")?;
            match service.standing().await? {
                standing if standing.pid.is_some() => {
                    say(format_args!("the service is {}", service.describe(&standing)))
                }
                standing => bail!("the service is {}", service.describe(&standing)),
            }
        }
    }
    Ok(())
}
