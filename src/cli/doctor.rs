//! `padhelm doctor`: checks every part, and continues after a failure.

use std::process::ExitCode;

use serde_json::json;

use super::client::{Client, DaemonIdentity};
use super::say;
use crate::api::{CheckParams, CheckParts, Finding, Health};
use crate::board::{Dock, Watch};
use crate::checkup::{MAY_PROMPT, setup, try_surroundings};
use crate::config::Config;
use crate::desktop::Desktop;
use crate::events::Events;
use crate::helm::nudge;
use crate::home::Home;
use crate::keypad;
use crate::platform::{self, BackEnd};
use crate::rescue::in_background;

/// Opens the devices itself, which only works while no daemon has them.
async fn without_daemon(home: &Home, config: Option<Config>) -> Vec<Finding> {
    let config = config.unwrap_or_else(Config::built_in);
    let pads = config.pads_in_use().into_iter().map(keypad::try_opening);
    let mut pads: Vec<_> =
        pads.map(|(link, message)| Finding::of_link("pad", link, message)).collect();
    let watch = Watch::default();
    drop(Dock::new(None, Events::default(), watch.clone()).open());
    let board = watch.state().map(|board| Finding::of_link("board", board.state, board.message));
    let grant_file = home.grant_file();
    let input = in_background(move || nudge(platform::open_injector(&grant_file)?.as_mut()));
    let input = if in_background(platform::may_prompt).await { Err(MAY_PROMPT) } else { Ok(input) };
    let surroundings = try_surroundings(&config.voice, &Desktop::default(), input).await;
    pads.splice(1..1, board.into_iter().chain(surroundings));
    pads
}

fn through_daemon(home: &Home) -> anyhow::Result<(String, Vec<Finding>)> {
    let client = Client::connect(home)?;
    let DaemonIdentity { version, pid, .. } = client.status()?;
    let own = env!("CARGO_PKG_VERSION");
    anyhow::ensure!(
        version == own,
        "version {version} runs, and this is {own}; run `padhelm restart`"
    );
    let findings = client.call::<CheckParts>(CheckParams { all: false })?.findings;
    Ok((format!("process {pid} answers on port {}", client.port), findings))
}

async fn examine(home: &Home) -> Vec<Finding> {
    let (config_finding, config) = setup::config(home);
    let (daemon, mut findings) = match through_daemon(home) {
        Ok((detail, parts)) => (Ok(detail), parts),
        Err(error) => (Err(error), without_daemon(home, config).await),
    };
    findings.splice(0..0, [config_finding, Finding::of("daemon", daemon)]);
    setup::complete(home, &mut findings).await;
    findings
}

pub async fn run(home: &Home, as_json: bool, self_test: bool) -> ExitCode {
    let findings = if self_test { super::self_test::run(home) } else { examine(home).await };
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
