//! Those who watch a player. They get the very bytes that the player does, and are never listened to.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use codec::Codec;
use protocol::{
    Size,
    calls::node::{ViewRefusal, Watch, WatchKey},
    channel::{CloseReason, ToPage},
    limits::{WATCH_KEY_CHARACTERS, WATCHERS},
};
use str0m::RtcError;
use tokio::sync::broadcast::{self, error::RecvError};

use super::{Node, registry::Message};
use crate::{
    Page, VideoFrame,
    view::CONNECT_TIMEOUT,
    webrtc::{Peer, PeerEvent},
};

/// Frames and blocks of sound that may wait for one spectator, who then starts again at a keyframe.
const WAITING_BROADCASTS: usize = 64;

/// The player pays for each keyframe, so all their spectators together get one no more often than this.
const KEYFRAME_INTERVAL: Duration = Duration::from_secs(2);

const BEAT: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub(super) enum Broadcast {
    Video(Arc<VideoFrame>),
    /// With the samples before it.
    Sound(Arc<[u8]>, u64),
    End(CloseReason),
}

/// What spectators know of the stream, and can ask of it.
struct Stream {
    /// The character's.
    name: String,
    codec: Codec,
    is_paused: AtomicBool,
    wants_keyframe: AtomicBool,
}

/// The player's end.
pub(super) struct Spectators {
    stream: Arc<Stream>,
    /// `None` unless the player is sharing.
    shared: Option<(WatchKey, broadcast::Sender<Broadcast>)>,
    last_keyframe: Option<Instant>,
}

/// One spectator's end.
pub(super) struct Subscription {
    stream: Arc<Stream>,
    broadcasts: broadcast::Receiver<Broadcast>,
}

impl Spectators {
    pub(super) fn new(name: String, codec: Codec) -> Self {
        let stream = Stream { name, codec, is_paused: false.into(), wants_keyframe: false.into() };
        Self { stream: Arc::new(stream), shared: None, last_keyframe: None }
    }

    /// Returns the link's key. A secret that could be guessed counts as none.
    pub(super) fn share(&mut self, secret: Option<&str>) -> Option<String> {
        let secret = secret.filter(|secret| WATCH_KEY_CHARACTERS.contains(&secret.len()));
        let link = secret.map(|secret| hex::encode(&protocol::sha256(secret.as_bytes())[..16]));
        let key = link.as_ref().map(|link| protocol::sha256(link.as_bytes()));
        if key != self.key() {
            self.shared = key.map(|key| (key, broadcast::Sender::new(WAITING_BROADCASTS)));
        }
        link
    }

    pub(super) fn key(&self) -> Option<WatchKey> {
        Some(self.shared.as_ref()?.0)
    }

    pub(super) fn count(&self) -> usize {
        self.shared.as_ref().map_or(0, |(_, sender)| sender.receiver_count())
    }

    pub(super) fn broadcast(&self, broadcast: Broadcast) {
        _ = self.shared.as_ref().map(|(_, sender)| sender.send(broadcast));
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
    pub(super) fn admit(&self, key: WatchKey) -> Option<Result<Subscription, ViewRefusal>> {
        let (_, sender) = self.shared.as_ref().filter(|(shared, _)| *shared == key)?;
        let subscribe =
            || Subscription { stream: self.stream.clone(), broadcasts: sender.subscribe() };
        Some((sender.receiver_count() < WATCHERS).then(subscribe).ok_or(ViewRefusal::Full))
    }
}

pub(super) async fn watch(
    node: Arc<Node>,
    Watch { key, offer }: Watch,
) -> Result<String, ViewRefusal> {
    let Subscription { stream, broadcasts } = subscribe(&node, key).await?;
    let (peer, answer) =
        Peer::answer(&offer, &[stream.codec], &node.media).map_err(ViewRefusal::BadOffer)?;
    let mut spectator =
        Spectator { stream, peer, is_open: false, is_in_step: false, told_paused: None };
    node.tasks.spawn(async move {
        let reason = spectator.follow(broadcasts).await;
        spectator.peer.hang_up(reason.ok().flatten()).await;
    });
    Ok(answer)
}

async fn subscribe(node: &Node, key: WatchKey) -> Result<Subscription, ViewRefusal> {
    // The newest first, since a page that reloads has two views for a moment.
    for session in node.sessions.all().into_iter().rev() {
        if let Ok(admission) = session.ask(|reply| Message::Spectate(key, reply)).await.await {
            return admission;
        }
    }
    Err(ViewRefusal::NotShared)
}

struct Spectator {
    stream: Arc<Stream>,
    peer: Peer,
    is_open: bool,
    /// Whether they have had every frame since a keyframe.
    is_in_step: bool,
    told_paused: Option<bool>,
}

impl Spectator {
    /// Returns why it must stop, unless it was the spectator who left.
    async fn follow(
        &mut self,
        mut broadcasts: broadcast::Receiver<Broadcast>,
    ) -> Result<Option<CloseReason>, RtcError> {
        let began = Instant::now();
        let mut beat = tokio::time::interval(BEAT);
        while self.is_open || began.elapsed() < CONNECT_TIMEOUT {
            while let Some(event) = self.peer.poll()? {
                match event {
                    PeerEvent::ChannelOpen => self.is_open = true,
                    PeerEvent::KeyframeWanted => self.want_keyframe(),
                    PeerEvent::Flooding => return Ok(Some(CloseReason::Flooding)),
                    PeerEvent::Closed => return Ok(None),
                    PeerEvent::Connected | PeerEvent::Message(_) => {}
                }
            }
            tokio::select! {
                received = self.peer.wait() => received?,
                _ = beat.tick() => self.tell(),
                received = broadcasts.recv() => match received {
                    Ok(Broadcast::End(reason)) => return Ok(Some(reason)),
                    Err(RecvError::Closed) => return Ok(Some(CloseReason::Revoked)),
                    _ if !self.is_open => {}
                    Ok(Broadcast::Video(frame)) if !self.can_decode(&frame) => return Ok(Some(CloseReason::Failed)),
                    Ok(Broadcast::Video(frame)) => self.pass_on(&frame)?,
                    Ok(Broadcast::Sound(bytes, samples)) => self.peer.send_audio(&bytes, samples)?,
                    Err(RecvError::Lagged(_)) => self.is_in_step = false,
                },
            }
        }
        Ok(None)
    }

    fn can_decode(&self, frame: &VideoFrame) -> bool {
        let [width, height] = frame.cost.size;
        self.peer.level.covers(Size::new(width, height), frame.cost.fps)
    }

    /// A spectator whose connection is too slow misses frames, and never slows the player.
    fn pass_on(&mut self, frame: &VideoFrame) -> Result<(), RtcError> {
        let has_room = !self.peer.feedback(Instant::now()).is_congested;
        self.is_in_step = has_room && (self.is_in_step || frame.encoded.is_keyframe);
        if self.is_in_step {
            return self.peer.send_video(&frame.encoded.bytes, frame.due, frame.timestamp);
        }
        if has_room {
            self.want_keyframe();
        }
        Ok(())
    }

    fn want_keyframe(&self) {
        self.stream.wants_keyframe.store(true, Ordering::Relaxed);
    }

    fn tell(&mut self) {
        let paused = self.stream.is_paused.load(Ordering::Relaxed);
        let message = || ToPage::Watching { name: self.stream.name.clone(), paused };
        if self.told_paused != Some(paused) && self.peer.tell(message) {
            self.told_paused = Some(paused);
        }
    }
}
