//! The daemon's lifecycle: taking the lock, serving, and stopping or restarting.

mod notifying;
mod options;
mod restoring;

mod wiring;

use std::io::{ErrorKind, Write};
use std::net::Ipv4Addr;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, bail};
pub use options::Options;
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::engine::Surface;
use crate::home::{Home, Shelf, Tenancy};
use crate::platform::{self, Signals};
use crate::server::{self, Exit};
use crate::service::supervisor;

/// How long to wait for an exiting daemon to release the lock or the port.
const HANDOVER: Duration = Duration::from_millis(1500);
const RETRY_EVERY: Duration = Duration::from_millis(25);
const LAST_ANSWERS_WITHIN: Duration = Duration::from_millis(50);
const RESTORE_WITHIN: Duration = Duration::from_secs(2);
const FINISH_REQUESTS_WITHIN: Duration = Duration::from_millis(300);
/// Longer than for other links, since nobody may be watching when a build ends.
const FIRST_LINK_LIFE: Duration = Duration::from_secs(300);

pub fn run(home: &Home, options: &Options) -> anyhow::Result<()> {
    // Look this up now: once an upgrade replaces the binary, the OS no longer reports its path.
    let binary = std::env::current_exe().context("cannot find padhelm's own binary")?;
    platform::allow_many_clients();
    platform::use_one_heap();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (exit, port) = runtime.block_on(live(home, options))?;
    // This also ends any commands that are still running.
    runtime.shutdown_timeout(FINISH_REQUESTS_WITHIN);
    if options.supervised {
        std::process::exit(if exit == Exit::Stop { supervisor::STOP } else { supervisor::RESTART });
    } else if let Exit::Restart(session) = exit {
        let mut command = Command::new(&binary);
        session.inspect(|session| session.apply(&mut command));
        platform::replace_process(command.args(options.restart_arguments(port)))
            .with_context(|| format!("cannot restart as {}", binary.display()))?;
    }
    Ok(())
}

async fn live(home: &Home, options: &Options) -> anyhow::Result<(Exit, Option<u16>)> {
    options.check()?;
    let wanted_port = options.port()?;
    let mode = server::mode_from_env()?.unwrap_or_default();
    let mut signals = Signals::listen()?;
    home.create()?;
    let mut tenancy = move_in(home).await?;
    let listener = match wanted_port {
        Some(port) => Some(bind(port).await?),
        None => None,
    };
    let port =
        listener.as_ref().map(TcpListener::local_addr).transpose()?.map(|address| address.port());

    let shelf = Shelf::new(home)?;
    let ops = wiring::assemble(home, &shelf, options, port).await?;
    let (exits, mut exit_requests) = mpsc::channel(1);
    let stopping = CancellationToken::new();
    let closing = CancellationToken::new();
    let serving = listener.zip(port).map(|(listener, port)| {
        let hud_dir = options.hud_dir.clone();
        let exits = exits.clone();
        let closing = closing.clone();
        let settings = server::Settings {
            home: home.clone(),
            port,
            mode,
            hud_dir,
            exits,
            closing,
            stopping: stopping.clone(),
        };
        tokio::spawn(server::serve(listener, ops.clone(), &shelf, settings))
    });

    let announced = tenancy.announce(port.unwrap_or(0)).context("cannot write to padhelm's home");
    let exit = if announced.is_ok() {
        greet(ops.parts.daemon.hud_link(&ops.parts.tokens, FIRST_LINK_LIFE), home);
        tokio::select! {
            is_by_hand = signals.quit() => {
                if is_by_hand && let Err(error) = home.mark_stopped() {
                    tracing::warn!("an agent could start padhelm again: {error}");
                }
                Exit::Stop
            }
            () = input_closed(), if options.supervised => Exit::Stop,
            Some(exit) = exit_requests.recv() => exit,
            () = restoring::keep_state_folder(
                home, &mut tenancy, port.unwrap_or(0), &shelf, &ops.parts.tokens,
            ) => Exit::Stop,
        }
    } else {
        Exit::Stop
    };

    for surface in [Surface::Device, Surface::Screen] {
        ops.parts.engine.lock().let_go_of_all(surface, Instant::now().into_std());
    }
    ops.parts.engine.lock().machine.end_macros();
    ops.parts.helm.close();
    _ = timeout(RESTORE_WITHIN, ops.parts.voice.close()).await;
    stopping.cancel();
    sleep(LAST_ANSWERS_WITHIN).await;
    closing.cancel();
    if let Some(serving) = serving {
        // Clients that stay connected are cut off.
        _ = timeout(FINISH_REQUESTS_WITHIN, serving).await;
    }
    shelf.save_missing();
    shelf.save_now();
    tracing::info!("{}", if exit == Exit::Stop { "stopped" } else { "restarting" });
    announced.map(|()| (exit, port))
}

async fn input_closed() {
    _ = tokio::io::copy(&mut tokio::io::stdin(), &mut tokio::io::sink()).await;
}

fn greet(link: Option<String>, home: &Home) {
    let hud = link.map_or("off, and so is MCP: SHORTCUT_REMOTE_HUD_PORT is 0".to_owned(), |link| {
        format!("{link}\n          (works once, for 5 minutes; `padhelm hud` opens it any time)")
    });
    let version = env!("CARGO_PKG_VERSION");
    let config = home.config_file();
    // Stdout may be closed.
    _ = writeln!(
        std::io::stdout(),
        "padhelm {version} is running\n  HUD     {hud}\n  config  {}",
        config.display()
    );
}

async fn move_in(home: &Home) -> anyhow::Result<Tenancy> {
    let give_up = Instant::now() + HANDOVER;
    while Instant::now() < give_up {
        if let Some(tenancy) = home.move_in()? {
            return Ok(tenancy);
        }
        sleep(RETRY_EVERY).await;
    }
    let whereabouts = home.address().map_or(String::new(), |first| match first.port {
        0 => format!(" as process {}", first.pid),
        port => format!(" as process {}, on http://127.0.0.1:{port}/", first.pid),
    });
    bail!(
        "padhelm is already running{whereabouts}; `padhelm hud` opens it and `padhelm stop` ends it"
    )
}

/// Retries, since the default port is in Linux's ephemeral range and may be briefly in use.
async fn bind(port: u16) -> anyhow::Result<TcpListener> {
    let give_up = Instant::now() + HANDOVER;
    loop {
        match TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await {
            Err(error) if error.kind() == ErrorKind::AddrInUse && Instant::now() < give_up => {
                sleep(RETRY_EVERY).await
            }
            bound => {
                return bound.with_context(|| {
                    format!("cannot listen on 127.0.0.1:{port}; end the program that has it, or choose another with --port")
                });
            }
        }
    }
}
