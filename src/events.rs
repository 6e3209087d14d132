//! The event stream: a snapshot and a feed for each client, and a ring of recent events.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{SystemTime, UNIX_EPOCH};

use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;
use tokio::sync::mpsc;

use crate::api::{Battery, DeviceState, Event, TimedEvent, to_json};

pub const RING_SIZE: usize = 1000;
const MAX_RING_BYTES: usize = 4 << 20;
const MAX_FEEDS: usize = 1024;
pub const MAX_WAITERS: usize = 1024;

const MAX_UNREAD: usize = 16;
/// A feed this far behind is ended. Feeds share each event's text, so all of them together
/// hold little more than this.
const MAX_BACKLOG_BYTES: usize = 32 << 20;

/// Publishing never waits for a client.
#[derive(Clone, Default)]
pub struct Events(Arc<Mutex<EventStreamState>>);

#[derive(Default)]
struct EventStreamState {
    ring: VecDeque<(u64, Arc<str>)>,
    ring_bytes: usize,
    latest: BTreeMap<(u8, String), TimedEvent>,
    feeds: Vec<FeedSender>,
    /// How many callers of `defer` are at work, and the changes that wait for them.
    deferrals: usize,
    deferred: Vec<DeferredChange>,
    listeners: Vec<Listener>,
    callbacks: Vec<Callback>,
    /// Listeners that belong to a call which waits for a press.
    waiters: Vec<Listener>,
}

type DeferredChange = Box<dyn FnOnce(&mut EventStreamState) + Send>;

type Listener = (Box<dyn Fn(&Event) -> bool + Send>, mpsc::Sender<TimedEvent>);

type Callback = Box<dyn Fn(&Event) + Send>;

struct FeedSender {
    sender: mpsc::UnboundedSender<Arc<str>>,
    backlog: Arc<AtomicUsize>,
}

/// One client's events as JSON, in order and without a gap.
pub struct EventFeed {
    receiver: mpsc::UnboundedReceiver<Arc<str>>,
    backlog: Arc<AtomicUsize>,
}

/// Unix time in milliseconds.
pub fn now_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}

impl Events {
    /// Returns the event's timestamp.
    pub fn publish(&self, event: Event) -> u64 {
        self.publish_with(|| event)
    }

    /// Like `publish`, but while events are deferred, building this one waits too.
    pub fn publish_with(&self, build: impl FnOnce() -> Event + Send + 'static) -> u64 {
        self.queue(|stream, ts| stream.deliver(TimedEvent { ts, event: build() }))
    }

    fn queue(&self, change: impl FnOnce(&mut EventStreamState, u64) + Send + 'static) -> u64 {
        let mut stream = self.0.lock();
        let ts = now_ms();
        match stream.deferrals {
            0 => change(&mut stream, ts),
            _ => stream.deferred.push(Box::new(move |stream| change(stream, ts))),
        }
        ts
    }

    /// Formats no event and wakes nobody until the result is dropped, so that a key goes out first.
    pub fn defer(&self) -> impl Drop + use<> {
        self.0.lock().deferrals += 1;
        scopeguard::guard(self.clone(), |events| events.delivered().deferrals -= 1)
    }

    /// Whoever reads or subscribes must find every earlier event delivered.
    fn delivered(&self) -> MutexGuard<'_, EventStreamState> {
        let mut stream = self.0.lock();
        std::mem::take(&mut stream.deferred).into_iter().for_each(|change| change(&mut stream));
        stream
    }

    /// Subscribes a part of the daemon to events that match `wants`. Events are dropped while
    /// `MAX_UNREAD` are unread.
    pub fn listen(&self, wants: fn(&Event) -> bool) -> mpsc::Receiver<TimedEvent> {
        let (sender, receiver) = mpsc::channel(MAX_UNREAD);
        self.delivered().listeners.push((Box::new(wants), sender));
        receiver
    }

    /// For a thread. `callback` may run under any caller's locks, so it must only pass the event on.
    pub fn on_each(&self, callback: impl Fn(&Event) + Send + 'static) {
        self.delivered().callbacks.push(Box::new(callback));
    }

    /// Like `listen`, for a call. Returns `None` if too many calls are waiting.
    pub fn add_waiter(
        &self,
        wants: impl Fn(&Event) -> bool + Send + 'static,
    ) -> Option<mpsc::Receiver<TimedEvent>> {
        let waiters = &mut self.delivered().waiters;
        waiters.retain(|(_, waiter)| !waiter.is_closed());
        let (sender, receiver) =
            (waiters.len() < MAX_WAITERS).then(|| mpsc::channel(MAX_UNREAD))?;
        waiters.push((Box::new(wants), sender));
        Some(receiver)
    }

    pub fn waiter_count(&self) -> usize {
        self.delivered().waiters.iter().filter(|(_, waiter)| !waiter.is_closed()).count()
    }

    /// Puts a state into the snapshot without announcing a change.
    pub fn seed(&self, event: Event) {
        self.queue(|stream, ts| stream.update_snapshot(TimedEvent { ts, event }));
    }

    pub fn forget_pad(&self, pad: &str) {
        self.delivered().latest.retain(|slot, _| slot.1 != pad);
    }

    /// Returns a feed that starts with the snapshot, or `None` if there are too many feeds.
    pub fn subscribe(&self) -> Option<EventFeed> {
        let mut stream = self.delivered();
        if stream.open_feeds() >= MAX_FEEDS {
            return None;
        }
        let (sender, receiver) = mpsc::unbounded_channel();
        let feed_sender = FeedSender { sender, backlog: Arc::default() };
        let feed = EventFeed { receiver, backlog: feed_sender.backlog.clone() };
        for timed in stream.latest.values() {
            let mut event = to_json(timed);
            event.as_object_mut().map(|it| it.insert("source".into(), "snapshot".into()));
            feed_sender.try_send(&event.to_string().into());
        }
        stream.feeds.push(feed_sender);
        Some(feed)
    }

    pub fn feed_count(&self) -> usize {
        self.delivered().open_feeds()
    }

    /// The newest `limit` events from `since_ts` on, oldest first, and the size of the ring.
    pub fn recent(&self, limit: usize, since_ts: u64) -> (Vec<Value>, usize) {
        let ring = self.delivered().ring.clone();
        let newest = ring.iter().rev().filter(|(ts, _)| *ts >= since_ts).take(limit);
        let mut events: Vec<Value> =
            newest.filter_map(|(_, text)| serde_json::from_str(text).ok()).collect();
        events.reverse();
        (events, ring.len())
    }

    /// The present state, as the events that last changed it.
    pub fn snapshot(&self) -> Vec<TimedEvent> {
        self.delivered().latest.values().cloned().collect()
    }
}

impl EventStreamState {
    fn deliver(&mut self, timed: TimedEvent) {
        let route = timed.event.route();
        let text: Arc<str> = serde_json::to_string(&timed).unwrap_or_default().into();
        if route.socket {
            self.feeds.retain(|feed| feed.try_send(&text));
        }
        if route.ring {
            self.ring_bytes += text.len();
            self.ring.push_back((timed.ts, text));
            while self.ring.len() > RING_SIZE || self.ring_bytes > MAX_RING_BYTES {
                self.ring_bytes -= self.ring.pop_front().map_or(0, |(_, oldest)| oldest.len());
            }
        }
        let listeners = self.listeners.iter().chain(&self.waiters);
        for (_, listener) in listeners.filter(|(wants, _)| wants(&timed.event)) {
            _ = listener.try_send(timed.clone());
        }
        self.callbacks.iter().for_each(|callback| callback(&timed.event));
        self.update_snapshot(timed);
    }

    fn open_feeds(&mut self) -> usize {
        self.feeds.retain(|feed| !feed.sender.is_closed());
        self.feeds.len()
    }

    fn update_snapshot(&mut self, timed: TimedEvent) {
        let cleared = timed.event.cleared_slot();
        let pad = timed.event.pad().to_owned();
        if let Some(slot) = timed.event.route().slot {
            self.latest.insert((slot, pad.clone()), timed);
        }
        if let Some(slot) = cleared {
            self.latest.remove(&(slot, pad));
        }
    }
}

struct EventRoute {
    socket: bool,
    ring: bool,
    /// A new client receives the latest event of each slot, in slot order.
    slot: Option<u8>,
}

impl Event {
    fn route(&self) -> EventRoute {
        let (socket, ring, slot) = match self {
            Event::LayerChange { .. } => (true, true, Some(0)),
            Event::WheelState { .. } => (true, true, Some(1)),
            Event::WheelBindingChange { .. } => (true, true, Some(2)),
            Event::Annotation { .. } => (true, true, Some(3)),
            Event::DeviceState(_) => (true, false, Some(4)),
            Event::Battery(_) => (true, false, Some(5)),
            Event::KeysHeld { .. } => (false, false, Some(6)),
            Event::InputState(_) => (true, false, Some(7)),
            Event::ConfigState(_) => (true, false, Some(8)),
            Event::ApprovalState(_) => (true, false, Some(9)),
            Event::HelmState(_) => (true, true, Some(10)),
            Event::BoardState(_) => (true, false, Some(11)),
            Event::VoiceState(_) => (true, false, Some(12)),
            Event::QuestionState { .. } => (true, false, Some(13)),
            Event::KeymapState { .. } => (true, false, Some(14)),
            Event::AgentsState { .. } => (true, false, Some(15)),
            Event::CodingSessions { .. } => (true, false, Some(16)),
            Event::AgentAction(_) | Event::HudFocus { .. } | Event::SimulatedInput { .. } => {
                (true, false, None)
            }
            Event::Error { .. } => (false, true, None),
            Event::ButtonPress(_)
            | Event::Wheel(_)
            | Event::ButtonRelease(_)
            | Event::CommandRequest { .. }
            | Event::ConfigChange { .. }
            | Event::AgentKey { .. }
            | Event::VoiceCommandReceived(_)
            | Event::VoiceCommandDone(_)
            | Event::ApprovalResult { .. }
            | Event::ActionFailed(_)
            | Event::BindingSuspended(_) => (true, true, None),
        };
        EventRoute { socket, ring, slot }
    }

    /// The pad's name for events whose slot is per pad; otherwise empty.
    fn pad(&self) -> &str {
        match self {
            Event::DeviceState(DeviceState { pad, .. })
            | Event::Battery(Battery { pad, .. })
            | Event::KeysHeld { pad, .. } => pad,
            _ => "",
        }
    }

    /// The snapshot slot that this event empties.
    fn cleared_slot(&self) -> Option<u8> {
        match self {
            Event::Annotation { payload: Value::Null, .. } => Some(3),
            Event::DeviceState(device) if !device.state.is_open() => Some(5),
            _ => None,
        }
    }
}

impl FeedSender {
    fn try_send(&self, text: &Arc<str>) -> bool {
        self.backlog.fetch_add(text.len(), Relaxed) < MAX_BACKLOG_BYTES
            && self.sender.send(text.clone()).is_ok()
    }
}

impl EventFeed {
    /// Every event that is ready, waiting for the first. Empty once the feed fell too far behind.
    pub async fn next_batch(&mut self) -> Vec<Arc<str>> {
        let mut batch = Vec::new();
        if !self.receiver.is_closed() {
            self.receiver.recv_many(&mut batch, 256).await;
        }
        self.backlog.fetch_sub(batch.iter().map(|text| text.len()).sum(), Relaxed);
        batch
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn annotation(payload: Value) -> Event {
        Event::Annotation { payload, source: "test".into() }
    }

    #[tokio::test]
    async fn a_feed_that_falls_behind_ends_and_the_others_go_on() {
        let events = Events::default();
        let mut stalled = events.subscribe().unwrap();
        let mut reader = events.subscribe().unwrap();
        for _ in 0..34 {
            events.publish(annotation(json!("x".repeat(1 << 20))));
            assert_eq!(reader.next_batch().await.len(), 1);
        }
        assert!(stalled.next_batch().await.is_empty());
        assert_eq!(events.feed_count(), 1);
    }

    #[tokio::test]
    async fn a_deferred_event_reaches_each_feed_once() {
        let events = Events::default();
        let mut early = events.subscribe().unwrap();
        let deferral = events.defer();
        events.publish(annotation(json!(1)));
        events.seed(Event::KeysHeld { pad: "pad".into(), held: Vec::new() });
        assert!(early.receiver.is_empty());
        let mut late = events.subscribe().unwrap();
        events.publish(annotation(json!(2)));
        drop(deferral);
        assert_eq!([early.next_batch().await.len(), late.next_batch().await.len()], [2, 3]);
    }

    #[test]
    fn the_ring_keeps_the_newest_in_order() {
        let events = Events::default();
        (0..1005).for_each(|n| _ = events.publish(annotation(json!(n))));
        let (recent, total) = events.recent(2, 0);
        assert_eq!([&recent[0]["payload"], &recent[1]["payload"]], [1003, 1004]);
        assert_eq!(total, 1000);
        assert!(events.recent(2, u64::MAX).0.is_empty());
    }
}
