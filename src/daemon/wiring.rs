//! Builds the parts and joins them, including the few links that point upward.

use std::sync::Arc;
use std::time::Instant;

use tokio::runtime::Handle;
use tokio::sync::mpsc;

use super::Options;
use super::voice_host::VoiceHost;
use crate::actions::Actions;
use crate::auth::Tokens;
use crate::config::ConfigFile;
use crate::desktop::Desktop;
use crate::engine::Engine;
use crate::events::{Approval, Event, Events, Trouble, now_ms};
use crate::helm::Helm;
use crate::home::{Home, Shelf};
use crate::keymap::Control;
use crate::keypad::{Keypad, Profile};
use crate::ops::{Ops, Parts, hud_link};
use crate::platform;
use crate::prompts::Prompts;
use crate::trace::Trace;
use crate::voice::Voice;

pub async fn assemble(
    home: &Home,
    shelf: &Shelf,
    options: &Options,
    port: Option<u16>,
) -> anyhow::Result<Arc<Ops>> {
    let started = (Instant::now(), now_ms());
    let tokens = Tokens::open(home, shelf)?;
    let (events, profile) = (Events::default(), Arc::new(Profile::ack05()));
    let (config_file, config) =
        ConfigFile::open(home.config_file(), profile.key_names(), shelf, events.clone());
    let prompts = Arc::new(Prompts::new(&config, shelf, events.clone()));
    let settings = options.helm_settings(home.address().is_some());
    let helm = Helm::start(settings, &config, shelf, events.clone(), prompts.clone())?;
    let actions = Actions::new(helm.clone(), Handle::current());
    let (engine, requests) = Engine::start(
        profile.clone(),
        &config,
        shelf,
        events.clone(),
        helm.clone(),
        actions.clone(),
        prompts.clone(),
    )?;
    let keypad = Keypad::start(
        profile,
        options.pad_origin(),
        options.opens_pad(),
        events.clone(),
        engine.clone(),
    )?;
    let desktop = Desktop::new(&config.desktop, shelf);
    let trace = Trace::new(home, &config.trace);
    let (voice, dormant) = Voice::new(Arc::new(config), home, shelf, events.clone(), helm.clone());
    let ops = Ops::new(Parts {
        engine,
        keypad,
        helm,
        desktop,
        voice,
        trace,
        events,
        prompts,
        tokens,
        port,
        started,
    });

    dormant.start(Arc::new(VoiceHost(ops.clone())), requests.voice).await;

    let reloaded = ops.clone();
    config_file.follow(move |config| {
        reloaded.parts.engine.lock().set_config(&config);
        reloaded.parts.prompts.set_config(&config);
        reloaded.parts.helm.set_config(&config);
        reloaded.parts.desktop.set_config(&config.desktop);
        reloaded.parts.trace.set_config(&config.trace);
        reloaded.parts.voice.set_config(Arc::new(config));
    })?;
    tokio::spawn(open_hud_on_request(requests.hud, ops.clone(), actions.clone()));
    let prompts = ops.parts.prompts.clone();
    tokio::spawn(async move { prompts.attend(|approval| notify(&actions, approval)).await });
    Ok(ops)
}

async fn open_hud_on_request(
    mut requests: mpsc::Receiver<Control>,
    ops: Arc<Ops>,
    actions: Actions,
) {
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

fn notify(actions: &Actions, approval: &Approval) {
    let Approval { caller, summary, content, approve_key, deny_key, .. } = approval;
    let content = content.join("\n");
    let body = format!(
        "{caller} asks to {summary}:\n{content}\nHold {approve_key} to approve; {deny_key} denies."
    );
    if let Some(program) = platform::notification("padhelm needs your approval", &body) {
        actions.run(program, |outcome| {
            if let Err(failure) = outcome {
                tracing::warn!(
                    "an approval waits in the HUD, with no notification: {}",
                    failure.message
                );
            }
        });
    }
}
