//! Sharing a player's stream with spectators, who get the very bytes that the player does.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use codec::Codec;
use protocol::{
    calls::node::{ViewError, WatchKey},
    limits::{WATCH_KEY_CHARACTERS, WATCHERS},
};
use tokio::sync::broadcast;

use crate::VideoFrame;

/// Frames and blocks of sound that may wait for one spectator, who then starts again at a keyframe.
const WAITING_EVENTS: usize = 64;

/// The player pays for each keyframe, so all their spectators together get one no more often than this.
const KEYFRAME_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub(super) enum FeedEvent {
    Video(Arc<VideoFrame>),
    /// With its RTP timestamp.
    Audio(Arc<[u8]>, u64),
    /// The player's stream is over, though it may go on elsewhere.
    End,
}

/// What spectators know of the stream, and can ask of it.
pub(super) struct StreamInfo {
    /// The character's.
    pub(super) name: String,
    pub(super) codec: Codec,
    pub(super) is_paused: AtomicBool,
    pub(super) wants_keyframe: AtomicBool,
}

/// The player's end.
pub(super) struct SpectatorFeed {
    stream: Arc<StreamInfo>,
    /// `None` unless the player is sharing.
    shared: Option<(WatchKey, broadcast::Sender<FeedEvent>)>,
    last_keyframe: Option<Instant>,
}

pub(super) type FeedReceiver = broadcast::Receiver<FeedEvent>;

/// One spectator's end.
pub(super) struct FeedSubscription {
    pub(super) stream: Arc<StreamInfo>,
    pub(super) events: FeedReceiver,
}

impl SpectatorFeed {
    pub(super) fn new(name: String, codec: Codec) -> Self {
        let stream =
            StreamInfo { name, codec, is_paused: false.into(), wants_keyframe: false.into() };
        Self { stream: Arc::new(stream), shared: None, last_keyframe: None }
    }

    /// Returns the link's key, which is derived from the page's secret so that a spectator cannot
    /// pose as the player. A secret that could be guessed counts as none.
    pub(super) fn share(&mut self, secret: Option<&str>) -> Option<String> {
        let secret = secret.filter(|secret| WATCH_KEY_CHARACTERS.contains(&secret.len()));
        let link = secret.map(|secret| hex::encode(&protocol::sha256(secret.as_bytes())[..16]));
        let key = link.as_ref().map(|link| protocol::sha256(link.as_bytes()));
        if key != self.key() {
            self.shared = key.map(|key| (key, broadcast::Sender::new(WAITING_EVENTS)));
        }
        link
    }

    pub(super) fn key(&self) -> Option<WatchKey> {
        self.shared.as_ref().map(|(key, _)| *key)
    }

    pub(super) fn count(&self) -> usize {
        self.shared.as_ref().map_or(0, |(_, sender)| sender.receiver_count())
    }

    pub(super) fn broadcast(&self, event: FeedEvent) {
        _ = self.shared.as_ref().map(|(_, sender)| sender.send(event));
    }

    pub(super) fn set_paused(&self, is_paused: bool) {
        self.stream.is_paused.store(is_paused, Ordering::Relaxed);
    }

    /// Whether a spectator is to have a keyframe now.
    pub(super) fn take_keyframe_request(&mut self, now: Instant) -> bool {
        let is_due = self.count() > 0
            && self.last_keyframe.is_none_or(|last| now >= last + KEYFRAME_INTERVAL)
            && self.stream.wants_keyframe.swap(false, Ordering::Relaxed);
        self.last_keyframe = is_due.then_some(now).or(self.last_keyframe);
        is_due
    }

    /// `None` unless the player is sharing by `key`.
    pub(super) fn subscribe(&self, key: WatchKey) -> Option<Result<FeedSubscription, ViewError>> {
        let (_, sender) = self.shared.as_ref().filter(|(shared, _)| *shared == key)?;
        let new = || FeedSubscription { stream: self.stream.clone(), events: sender.subscribe() };
        Some((sender.receiver_count() < WATCHERS).then(new).ok_or(ViewError::Full))
    }
}
