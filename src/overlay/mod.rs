//! Pictures the pad, requests and failures: over the person's apps, and on keys that have displays.

mod draw;
mod key_displays;
mod key_faces;
mod model;
mod scene;
mod sources;
mod text;

use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::{Duration, Instant};

pub use key_displays::KeyDisplays;
use model::{OverlayModel, PadState};
pub use model::{activity_words, agent_activity};
use parking_lot::Mutex;
use scene::{Notice, PadPicture, Scene};
pub use sources::Sources;
use text::Fonts;

use crate::api::Event;
use crate::geometry::Rect;
use crate::logging::LogError;
use crate::platform::{self, InputError, InputResult, OverlayImage, OverlaySurface};
use crate::recovery;

const MAX_UNREAD: usize = 256;
/// How long the glyphs stay in memory after the overlay has gone.
const UNLOAD_DELAY: Duration = Duration::from_secs(20);
/// While it is shown, a surface has its own events to read.
const SURFACE_POLL_INTERVAL: Duration = Duration::from_secs(2);
/// Lets the key that caused a change go out before the drawing takes a core.
const DRAW_DELAY: Duration = Duration::from_millis(1);
const RETRY_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Clone, Default)]
pub struct Overlay(Arc<Shared>);

#[derive(Default)]
struct Shared {
    /// Open only while something is shown. Locked for the length of a screenshot.
    surface: Mutex<Option<Box<dyn OverlaySurface>>>,
    /// Why it could not be shown the last time, and when that was.
    problem: Mutex<Option<(String, Instant)>>,
}

struct OverlayThread {
    shared: Arc<Shared>,
    sources: Sources,
    model: OverlayModel,
    fonts: Option<Fonts>,
    shown: Scene,
    unload_at: Option<Instant>,
}

impl Overlay {
    pub fn start(sources: Sources) -> std::io::Result<Overlay> {
        let (sender, inbox) = sync_channel(MAX_UNREAD);
        sources.events.on_each(move |event| {
            if OverlayModel::wants(event) {
                _ = sender.try_send(event.clone());
            }
        });
        let overlay = Overlay::default();
        let shared = overlay.0.clone();
        recovery::spawn("overlay", move |is_restart| {
            // Key presses must not wait for a core. Only once, since a restart keeps the thread.
            if !is_restart {
                platform::lower_thread_priority();
            }
            *shared.surface.lock() = None;
            let (shared, sources) = (shared.clone(), sources.clone());
            OverlayThread {
                shared,
                sources,
                model: Default::default(),
                fonts: None,
                shown: Scene::default(),
                unload_at: None,
            }
            .run(&inbox)
        })?;
        Ok(overlay)
    }

    /// Why it cannot be shown, if it cannot.
    pub fn problem(&self) -> Option<String> {
        self.0.problem.lock().clone().map(|it| it.0)
    }

    /// Keeps the overlay out of what `capture` takes: that `area` of the screen, or else a covered window.
    pub fn while_concealed<T>(&self, area: Option<Rect>, capture: impl FnOnce() -> T) -> T {
        let mut surface = self.0.surface.lock();
        let is_apart = |own: Rect| area.is_some_and(|it| it.intersection(own).is_none());
        let Some(surface) = surface.as_mut().filter(|it| !it.area().is_some_and(is_apart)) else {
            return capture();
        };
        surface.conceal(area.is_none()).log_err("concealing the overlay");
        let captured = capture();
        surface.reveal().log_err("revealing the overlay");
        captured
    }
}

impl OverlayThread {
    fn run(mut self, inbox: &Receiver<Event>) {
        // Listing the fonts is slow, so it must not wait for the first key.
        self.read_scene(Instant::now());
        let opened = self.open_surface().map(drop);
        self.record(opened);
        loop {
            let now = Instant::now();
            let scene = self.read_scene(now);
            self.show(scene, now);
            let poll_at = (self.shown != Scene::default()).then(|| now + SURFACE_POLL_INTERVAL);
            let due = [self.model.deadline(), self.unload_at, poll_at].into_iter().flatten().min();
            let first = inbox.recv_timeout(
                due.map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now())),
            );
            std::thread::sleep(DRAW_DELAY);
            first
                .into_iter()
                .chain(inbox.try_iter())
                .for_each(|event| self.model.handle_event(&event, Instant::now()));
        }
    }

    fn read_scene(&mut self, now: Instant) -> Scene {
        let Sources { engine, events, prompts, config } = &self.sources;
        let config = config.current();
        self.model.hides_activity = config.desktop.hides_activity;
        events.snapshot().into_iter().for_each(|it| self.model.handle_state(it.event, now));
        let prompt = prompts.visible().map(|it| it.prompt);
        let request =
            prompt.as_ref().map(|it| Notice::of_prompt(it, prompts.approval_state().waiting));
        let core = engine.lock();
        let state = PadState {
            layer_id: core.machine.active_layer().id,
            view_changes: core.view_changes,
            is_overlay_key_held: core.machine.is_overlay_key_held(),
        };
        self.model.handle_pad(state, now);
        self.model.handle_time(now);
        if core.is_locked() || config.overlay.is_off {
            return Scene::default();
        }
        let pad = self.model.shows_pad().then(|| PadPicture::of_engine(&core, prompt.as_ref()));
        Scene { notices: request.into_iter().chain(self.model.notices()).collect(), pad }
    }

    fn open_surface(&mut self) -> InputResult<Box<dyn OverlaySurface>> {
        let surface = platform::open_overlay()?;
        self.fonts = self.fonts.take().or_else(Fonts::find);
        let no_font = || InputError::Unavailable("no font is installed".to_owned());
        self.fonts.as_ref().map(|_| surface).ok_or_else(no_font)
    }

    fn record(&self, result: InputResult) {
        *self.shared.problem.lock() = result
            .inspect_err(|error| tracing::debug!(%error, "no overlay"))
            .err()
            .map(|it| (it.to_string(), Instant::now()));
    }

    fn show(&mut self, scene: Scene, now: Instant) {
        let shared = self.shared.clone();
        let is_resting =
            shared.problem.lock().as_ref().is_some_and(|it| now < it.1 + RETRY_INTERVAL);
        if scene == Scene::default() {
            if std::mem::take(&mut self.shown) != scene {
                *shared.surface.lock() = None;
                self.unload_at = Some(now + UNLOAD_DELAY);
            } else if self.unload_at.take_if(|due| *due <= now).is_some() {
                self.fonts.iter_mut().for_each(Fonts::unload);
                platform::trim_heap();
            }
        } else if !is_resting {
            self.unload_at = None;
            let mut slot = shared.surface.lock();
            let is_current =
                scene == self.shown && slot.as_mut().is_some_and(|it| it.handle_events().is_ok());
            if !is_current {
                // A surface that was left open may have lost its monitor or its server.
                let again = slot
                    .take()
                    .and_then(|it| self.draw(it, &scene).log_err("redrawing the overlay"));
                let drawn = again
                    .map_or_else(|| self.open_surface().and_then(|it| self.draw(it, &scene)), Ok);
                self.record(drawn.map(|surface| *slot = Some(surface)));
                self.shown = scene;
            }
        }
    }

    fn draw(
        &mut self,
        mut surface: Box<dyn OverlaySurface>,
        scene: &Scene,
    ) -> InputResult<Box<dyn OverlaySurface>> {
        let is_dark =
            self.sources.config.current().overlay.is_dark.unwrap_or_else(|| surface.is_dark());
        let pixmap = self
            .fonts
            .as_mut()
            .and_then(|fonts| draw::draw_scene(fonts, scene, surface.scale(), is_dark));
        let pixmap = pixmap
            .ok_or_else(|| InputError::Refused("the pad's layout cannot be drawn".to_owned()))?;
        let (width, height) = (pixmap.width(), pixmap.height());
        let mut pixels = pixmap.take();
        pixels.as_chunks_mut::<4>().0.iter_mut().for_each(|pixel| pixel.swap(0, 2));
        surface.show(OverlayImage { width, height, pixels }).map(|()| surface)
    }
}
