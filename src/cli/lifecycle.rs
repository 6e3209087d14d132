//! Starts and stops the daemon, directly or as a service.

use std::time::Duration;

use anyhow::{Context, bail, ensure};

use super::client::{DaemonClient, DaemonIdentity, poll};
use super::print_line;
use crate::home::Home;
use crate::service::{Service, udev};
use crate::{daemon, platform};

const START_TIMEOUT: Duration = Duration::from_secs(15);
/// Longer than the daemon takes to release its keys.
const STOP_TIMEOUT: Duration = Duration::from_secs(7);

#[derive(clap::Subcommand)]
pub enum ServiceCommand {
    /// Start padhelm now and at every login, with these flags; run it again after an upgrade
    Install(daemon::DaemonOptions),
    /// Stop the service and remove it; the config and the state stay
    Uninstall,
    /// Show whether it is installed, enabled and running; exits 0 only if it runs
    Status,
}

pub fn restart(home: &Home) -> anyhow::Result<()> {
    let client = DaemonClient::connect(home)?;
    let before = client.status::<DaemonIdentity>()?.started_at;
    let session =
        platform::SessionVariables::from_env().map(serde_urlencoded::to_string).transpose()?;
    client.control(&format!("restart?{}", session.unwrap_or_default()))?;
    let is_back = || {
        let status =
            DaemonClient::connect(home).and_then(|client| client.status::<DaemonIdentity>());
        status.ok().filter(|now| now.started_at != before)
    };
    poll(START_TIMEOUT, is_back).context("padhelm has not come back; run `padhelm` to see why")?;
    print_line("padhelm has restarted");
    Ok(())
}

/// Asks the daemon to stop, then signals it, then kills it.
pub async fn stop(home: &Home) -> anyhow::Result<()> {
    // Write the marker here too, since a hung or crashed daemon cannot.
    let marked = home.mark_stopped();
    // The lock proves that the pid is still the daemon's, and has not been reused.
    let running = home.address().filter(|_| home.is_locked());
    let pid = running.context("padhelm is not running; start it with `padhelm`")?.pid;
    let is_gone = || {
        poll(STOP_TIMEOUT, || (home.address() != running || !home.is_locked()).then_some(()))
            .is_some()
    };
    let asked = DaemonClient::connect(home).and_then(|client| client.control("stop"));
    if asked.is_err() || !is_gone() {
        match Service::installed(home) {
            // The service manager would treat a kill as a crash, and restart it.
            Some(service) if service.status().await.is_ok_and(|it| it.pid == Some(pid)) => {
                service.stop().await?
            }
            _ => platform::terminate_process(pid, false),
        }
        if !is_gone() {
            platform::terminate_process(pid, true);
            ensure!(
                is_gone(),
                "process {pid} cannot be ended; end it as its owner, or restart the computer"
            );
        }
    }
    print_line(match home.address() == running {
        true => "padhelm hung and was killed; a key that it held stays down until it starts again",
        false => "padhelm has stopped",
    });
    marked.context("the stop could not be saved, so an agent could start padhelm again")
}

async fn install(home: &Home, options: &daemon::DaemonOptions) -> anyhow::Result<()> {
    options.check()?;
    if let Some(command) = udev::install_command(home)? {
        print_line(format_args!(
            "To give it the pad, the board and uinput, run this once:\n  {command}"
        ));
    }
    let service = Service::for_home(home)?;
    service.install(options.service_arguments()?).await?;
    // A manually started daemon holds the lock that the service needs.
    if home.is_locked() {
        stop(home).await?;
    }
    service.start().await?;
    let is_up = poll(START_TIMEOUT * 4, || home.address().filter(|_| home.is_locked()));
    is_up.with_context(|| {
        format!("the service is installed, but did not start; `{}` says why", service.log_command())
    })?;
    print_line(format_args!(
        "padhelm runs, and starts at login, through {}",
        service.file().display()
    ));
    Ok(())
}

pub async fn service(home: &Home, command: ServiceCommand) -> anyhow::Result<()> {
    match command {
        ServiceCommand::Install(options) => install(home, &options).await?,
        ServiceCommand::Uninstall => {
            print_line(match Service::for_home(home)?.uninstall().await? {
                true => "the service is removed",
                false => "no service was installed",
            })
        }
        ServiceCommand::Status => {
            let service = Service::installed(home)
                .context("no service is installed; `padhelm service install` does that")?;
            match service.status().await? {
                standing if standing.pid.is_some() => {
                    print_line(format_args!("the service is {}", service.describe(&standing)))
                }
                standing => bail!("the service is {}", service.describe(&standing)),
            }
        }
    }
    Ok(())
}
