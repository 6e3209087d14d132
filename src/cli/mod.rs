//! The command line.

mod bridge;
mod client;
mod commands;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::daemon;
use crate::home::Home;

/// A keypad, a live HUD and an MCP server in one daemon. With no command, it serves.
#[derive(Parser)]
#[command(name = "padhelm", version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: daemon::Options,
}

#[derive(Subcommand)]
enum Command {
    /// Run the daemon
    Serve(daemon::Options),
    /// Show the state of the daemon and its parts
    Status,
    /// Open the HUD in a browser
    Hud {
        /// Print the one-time link and open nothing
        #[arg(long)]
        print: bool,
    },
    /// Restart the daemon, and wait until it is back
    Restart,
    /// Quit the daemon, and wait until it is gone
    Stop,
    /// Run one operation and print its envelope
    Call {
        /// `padhelm call introspect '{"query":"operations"}'` lists them
        operation: String,
        /// The parameters, as a JSON object
        json: Option<String>,
    },
    /// Test a config file; needs no daemon
    Check {
        /// [default: this home's config.toml]
        file: Option<PathBuf>,
    },
    /// Serve MCP over stdio, starting the daemon if none runs
    Mcp(bridge::Options),
    /// End all agent input, until `resume`
    Halt,
    /// Let agents send input again
    Resume,
    /// Approve the agent's request that is on show
    Approve,
    /// Deny the agent's request that is on show
    Deny,
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let log = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    let ours = Targets::new().with_target("padhelm", Level::INFO).with_default(Level::ERROR);
    tracing_subscriber::registry().with(log.log_internal_errors(false)).with(ours).init();

    run(cli.command.unwrap_or(Command::Serve(cli.serve))).unwrap_or_else(|error| {
        _ = writeln!(std::io::stderr(), "padhelm: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    let home = Home::locate()?;
    match command {
        Command::Call { operation, json } => {
            return commands::call(&home, &operation, json.as_deref());
        }
        Command::Check { file } => {
            return commands::check(&file.unwrap_or_else(|| home.config_file()));
        }
        Command::Serve(options) => daemon::run(&home, &options)?,
        Command::Status => commands::status(&home)?,
        Command::Hud { print } => commands::hud(&home, print)?,
        Command::Restart => commands::restart(&home)?,
        Command::Stop => commands::stop(&home)?,
        Command::Mcp(options) => bridge::run(&home, options)?,
        Command::Halt => commands::halt(&home)?,
        Command::Resume => commands::resume(&home)?,
        Command::Approve => commands::answer(&home, "approve_request")?,
        Command::Deny => commands::answer(&home, "deny_request")?,
    }
    Ok(ExitCode::SUCCESS)
}
