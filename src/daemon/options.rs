//! The daemon's flags and environment variables.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, ensure};

use crate::helm::{BackendPreference, HelmSettings};
use crate::home::Home;
use crate::keypad::PadSources;

const DEFAULT_PORT: u16 = 47832;
const PORT_VARIABLE: &str = "SHORTCUT_REMOTE_HUD_PORT";

#[derive(clap::Args, Default)]
pub struct DaemonOptions {
    /// The port on 127.0.0.1; 0 takes any free one [default: 47832]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Play capture lines from a file or FIFO as the keypad
    #[arg(long, value_name = "PATH")]
    replay: Option<PathBuf>,
    /// The same for another pad, such as deck=deck.jsonl
    #[arg(long, value_name = "PAD=PATH", value_parser = parse_pad_and_path)]
    replay_pad: Vec<(String, PathBuf)>,
    /// The input board's serial port [default: found by itself]
    #[arg(long, value_name = "PORT")]
    board: Option<String>,
    /// What sends agents' input
    #[arg(long, value_name = "HOW", default_value = "auto", ignore_case = true)]
    input: BackendPreference,
    /// Press nothing and run no key's program; only report them
    #[arg(long)]
    dry_run: bool,
    /// Serve the HUD from this folder instead of from the binary
    #[arg(long, value_name = "DIR")]
    pub hud_dir: Option<PathBuf>,
    /// Set by a restart, for the run that follows it
    #[arg(long, hide = true)]
    pub restarted: bool,
    /// Set by the supervisor, which restarts the daemon; exit when stdin closes
    #[arg(long, hide = true)]
    pub supervised: bool,
}

fn parse_pad_and_path(given: &str) -> Result<(String, PathBuf), &'static str> {
    let (pad, path) = given.split_once('=').ok_or("write the pad's name, =, and the path")?;
    Ok((pad.trim().to_lowercase(), path.into()))
}

impl DaemonOptions {
    /// Returns `None` if the listener is turned off.
    pub fn port(&self) -> anyhow::Result<Option<u16>> {
        let variable = env::var(PORT_VARIABLE).ok().filter(|port| !port.is_empty());
        let (None, Some(port)) = (self.port, variable) else {
            return Ok(self.port.or(Some(DEFAULT_PORT)));
        };
        let number: u16 = port.trim().parse().ok().with_context(|| {
            format!("{PORT_VARIABLE} must be a port from 1 to 65535, or 0 for none, not `{port}`")
        })?;
        Ok(Some(number).filter(|&number| number != 0))
    }

    pub fn pad_sources(&self) -> PadSources {
        let named = self.replay_pad.iter().map(|(pad, path)| (Some(pad.clone()), path.clone()));
        PadSources {
            replays: named.chain(self.replay.clone().map(|path| (None, path))).collect(),
            already_replayed: self.restarted,
            start_closed: env::var("SHORTCUT_REMOTE_AUTO_OPEN")
                .is_ok_and(|value| value.trim() == "0"),
        }
    }

    pub fn helm_settings(&self, home: &Home) -> HelmSettings {
        let dry_run = self.dry_run;
        let preference = self.input;
        let board_port = self.board.clone();
        let after_crash = home.address().is_some();
        let grant_file = home.portal_token_file();
        HelmSettings { dry_run, preference, board_port, after_crash, grant_file }
    }

    pub fn check(&self) -> anyhow::Result<()> {
        ensure!(
            self.board.is_none() || self.input != BackendPreference::Software,
            "--input software opens no board; leave out --board, or use --input auto"
        );
        for (_, path) in self.pad_sources().replays.iter().filter(|_| !self.restarted) {
            let fault =
                || format!("cannot replay {}; give a capture file or a FIFO", path.display());
            ensure!(!path.metadata().with_context(fault)?.is_dir(), fault());
        }
        if let Some(dir) = &self.hud_dir {
            ensure!(
                dir.join("index.html").is_file(),
                "{} holds no index.html; give the `hud` folder",
                dir.display()
            );
        }
        Ok(())
    }

    /// The arguments for the restarted process, which must use the same port.
    pub fn restart_arguments(&self, port: Option<u16>) -> Vec<OsString> {
        [self.arguments(port), vec!["--restarted".into()]].concat()
    }

    pub fn service_arguments(&self) -> anyhow::Result<Vec<String>> {
        let text =
            |arg: OsString| arg.into_string().ok().context("a service's paths must be UTF-8");
        self.arguments(self.port).into_iter().map(text).collect()
    }

    fn arguments(&self, port: Option<u16>) -> Vec<OsString> {
        let mut arguments = vec!["serve".into()];
        arguments.extend(port.map(|port| format!("--port={port}").into()));
        arguments.extend(self.dry_run.then(|| "--dry-run".into()));
        arguments.push(format!("--input={:?}", self.input).to_lowercase().into());
        arguments.extend(self.board.iter().map(|port| format!("--board={port}").into()));
        for (flag, path) in [("--replay", &self.replay), ("--hud-dir", &self.hud_dir)] {
            let path = path.iter().flat_map(std::path::absolute);
            arguments.extend(path.flat_map(|path| [flag.into(), path.into()]));
        }
        for (pad, path) in &self.replay_pad {
            let given = std::path::absolute(path).map(|path| {
                OsString::from_iter([format!("--replay-pad={pad}=").as_ref(), path.as_os_str()])
            });
            arguments.extend(given);
        }
        arguments
    }
}
