//! Builds the parts and joins them, including the few links that point upward.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio::sync::mpsc;

use super::Options;
use super::notifying::{notify, notify_of_changes, notify_of_prompt};
use super::voice_host::VoiceHost;
use crate::actions::Actions;
use crate::auth::{Roster, Tokens};
use crate::config::ConfigFile;
use crate::desktop::Desktop;
use crate::engine::Engine;
use crate::events::{Event, Events, Trouble, now_ms};
use crate::helm::Helm;
use crate::home::{Home, Shelf};
use crate::keymap::Control;
use crate::keypad::Keypads;
use crate::ops::{Ops, Parts, hud_link, not_saved};
use crate::platform;
use crate::prompts::Prompts;
use crate::rescue::{in_background, panics};
use crate::trace::Trace;
use crate::voice::Voice;

const TIDY_AFTER: Duration = Duration::from_secs(20);

pub async fn assemble(
    home: &Home,
    shelf: &Shelf,
    options: &Options,
    port: Option<u16>,
) -> anyhow::Result<Arc<Ops>> {
    let started = (Instant::now(), now_ms());
    let tokens = Tokens::open(home, shelf)?;
    let events = Events::default();
    let config_file = ConfigFile::open(home.config_file(), shelf, events.clone());
    let config = config_file.current();
    let prompts = Arc::new(Prompts::new(&config, events.clone()));
    let settings = options.helm_settings(home);
    let helm = Helm::start(settings, &config, shelf, events.clone(), prompts.clone())?;
    let actions = Actions::new(helm.clone(), Handle::current());
    let (engine, requests) = Engine::start(
        &config,
        shelf,
        events.clone(),
        helm.clone(),
        actions.clone(),
        prompts.clone(),
    )?;
    let (origins, pads) = (options.origins(), config.pads_in_use());
    for pad in origins.replays.iter().filter_map(|replay| replay.0.as_ref()) {
        if pads.iter().all(|used| used.name != *pad) {
            tracing::warn!("the config mentions no pad `{pad}`, so its replay waits until it does");
        }
    }
    let keypads = Keypads::start(&pads, origins, events.clone(), engine.clone())?;
    let desktop = Desktop::new(&config.desktop, shelf);
    let trace = Trace::new(home, &config.trace);
    let (voice, dormant) = Voice::new(config, home, shelf, events.clone(), helm.clone());
    let ops = Ops::new(Parts {
        engine,
        keypads,
        config: config_file.clone(),
        helm,
        desktop,
        voice,
        trace,
        roster: Roster::new(shelf, events.clone()),
        home: home.clone(),
        service_arguments: options.service_arguments().unwrap_or_default(),
        events,
        prompts,
        tokens,
        port,
        started,
    });

    dormant.start(Arc::new(VoiceHost(ops.clone())), requests.voice).await;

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
    tokio::spawn(attend(ops.clone(), actions, requests.hud));
    Ok(ops)
}

async fn attend(ops: Arc<Ops>, actions: Actions, mut hud_requests: mpsc::Receiver<Control>) {
    let Parts { helm, roster, prompts, .. } = &ops.parts;
    tokio::join!(
        async {
            while panics("halting", helm.follow_halts(|| follow_halt(&ops.parts, &actions))).await {
            }
        },
        async {
            while panics("the HUD key", open_hud_on_request(&mut hud_requests, &ops, &actions))
                .await
            {}
        },
        tidy_after_use(&ops),
        notify_of_changes(&ops, &actions),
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

/// Not at once, since the next call would only have to fetch the memory again.
async fn tidy_after_use(ops: &Ops) {
    loop {
        ops.called.notified().await;
        // Again once the links to apps have been dropped, with their trees.
        for _ in 0..2 {
            tokio::time::sleep(TIDY_AFTER).await;
            in_background(platform::give_memory_back).await;
        }
    }
}

async fn open_hud_on_request(requests: &mut mpsc::Receiver<Control>, ops: &Ops, actions: &Actions) {
    while let Some(control) = requests.recv().await {
        let Some(link) = hud_link(&ops.parts, None) else { continue };
        let (done, opened) = tokio::sync::oneshot::channel();
        actions.run(platform::open_url(&link), |outcome| _ = done.send(outcome));
        if let Ok(Err(failure)) = opened.await {
            let message = format!("{}; `padhelm hud --print` prints the link", failure.message);
            tracing::warn!("cannot open the HUD: {message}");
            let trouble =
                Trouble { control: control.to_string(), label: "HUD".to_owned(), message };
            ops.parts.events.publish(Event::ActionFailed(trouble));
        }
        // Presses made while the browser was starting would each open another tab.
        _ = requests.try_recv();
    }
}
