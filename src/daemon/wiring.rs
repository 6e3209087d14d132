//! Builds the parts and connects them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::runtime::Handle;

use super::Options;
use super::notifying::{notify, notify_of_changes, notify_of_prompt};
use crate::actions::Actions;
use crate::api::{Event, Trouble, not_saved};
use crate::auth::{Roster, Tokens};
use crate::config::ConfigFile;
use crate::desktop::Desktop;
use crate::engine::Engine;
use crate::events::{Events, now_ms};
use crate::helm::Helm;
use crate::home::{Home, Shelf};
use crate::keypad::Keypads;
use crate::op_channel::op_channel;
use crate::ops::{DaemonInfo, Ops, Parts};
use crate::platform;
use crate::prompts::Prompts;
use crate::rescue::{in_background, panics};
use crate::trace::Trace;
use crate::voice::{OpAccess, Voice};

const TIDY_AFTER: Duration = Duration::from_secs(20);

pub async fn assemble(
    home: &Home,
    shelf: &Shelf,
    options: &Options,
    port: Option<u16>,
) -> anyhow::Result<Arc<Ops>> {
    let daemon = Arc::new(DaemonInfo {
        home: home.clone(),
        service_arguments: options.service_arguments().unwrap_or_default(),
        port,
        started: Instant::now(),
        started_at: now_ms(),
        opening_hud: Default::default(),
    });
    let (op_sender, queued_calls) = op_channel();
    let tokens = Arc::new(Tokens::open(home, shelf)?);
    let events = Events::default();
    let config_file = ConfigFile::open(home.config_file(), shelf, events.clone());
    let config = config_file.current();
    let prompts = Arc::new(Prompts::new(&config, events.clone()));
    let settings = options.helm_settings(home);
    let helm = Helm::start(settings, &config, shelf, events.clone(), prompts.clone())?;
    let actions = Actions::new(helm.clone(), op_sender.clone(), Handle::current());
    let engine = Engine::start(
        &config,
        shelf,
        events.clone(),
        helm.clone(),
        actions.clone(),
        prompts.clone(),
    )?;
    let origins = options.origins();
    let pads = config.pads_in_use();
    for pad in origins.replays.iter().filter_map(|replay| replay.0.as_ref()) {
        if pads.iter().all(|used| used.name != *pad) {
            tracing::warn!("the config mentions no pad `{pad}`, so its replay waits until it does");
        }
    }
    let keypads = Arc::new(Keypads::start(&pads, origins, events.clone(), engine.clone())?);
    let desktop = Desktop::new(&config.desktop, shelf);
    let trace = Arc::new(Trace::new(home, &config.trace));
    let access = OpAccess { sender: op_sender, tokens: tokens.clone(), port };
    let voice = Voice::start(config, home, shelf, events.clone(), helm.clone(), access).await;
    let ops = Ops::new(Parts {
        engine,
        keypads,
        config: config_file.clone(),
        helm,
        desktop,
        voice,
        trace,
        roster: Arc::new(Roster::new(shelf, events.clone())),
        events,
        prompts,
        tokens,
        daemon,
        recent_requests: Arc::default(),
    });
    tokio::spawn(ops.clone().serve(queued_calls));

    let reloaded = ops.clone();
    config_file.follow(move |config| {
        let parts = &reloaded.parts;
        parts.engine.lock().set_config(config, Instant::now());
        if let Err(error) = parts.keypads.set_pads(&config.pads_in_use()) {
            tracing::error!("the config's pads cannot be started: {error}");
        }
        parts.prompts.set_config(config);
        parts.helm.set_config(config);
        parts.desktop.set_config(&config.desktop);
        parts.trace.set_config(&config.trace);
        parts.voice.set_config(config.clone());
    })?;
    let engine = ops.parts.engine.clone();
    ops.parts
        .desktop
        .follow_front(move |front| engine.lock().handle_front(front, Instant::now()))?;
    tokio::spawn(run_background_tasks(ops.clone(), actions));
    Ok(ops)
}

async fn run_background_tasks(ops: Arc<Ops>, actions: Actions) {
    let Parts { helm, roster, prompts, .. } = &ops.parts;
    tokio::join!(
        async {
            while panics("halting", helm.follow_halts(|| follow_halt(&ops.parts, &actions))).await {
            }
        },
        tidy_after_use(&ops),
        notify_of_changes(&ops.parts.events, &actions),
        async { while panics("the roster", roster.announce()).await {} },
        async {
            while panics("prompting", prompts.attend(|prompt| notify_of_prompt(&actions, prompt)))
                .await
            {}
        },
    );
}

async fn follow_halt(parts: &Parts, actions: &Actions) {
    parts.engine.lock().machine.end_macros();
    let mut body = format!("Hold {} to let them go on.", parts.helm.state().halt_key);
    if let Err(error) = parts.helm.save_halt().await {
        let message = not_saved(&error);
        body += &format!("\nBut {message}.");
        let trouble = Trouble { control: "saving".to_owned(), label: "Halt".to_owned(), message };
        parts.events.publish(Event::ActionFailed(trouble));
    }
    notify(actions, "Agents are halted", &body);
}

/// Returns freed memory to the OS after a delay, since the next call would only need it again.
async fn tidy_after_use(ops: &Ops) {
    loop {
        ops.called.notified().await;
        // The second pass comes after idle app connections and their trees have been dropped.
        for _ in 0..2 {
            tokio::time::sleep(TIDY_AFTER).await;
            in_background(platform::give_memory_back).await;
        }
    }
}
