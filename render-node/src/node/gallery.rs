//! Those who watch a player. They get the very bytes that the player does, and are never listened to.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use protocol::{
    calls::node::{ViewRefusal, Watch, WatchKey},
    channel::{CloseReason, ToPage},
    limits::{WATCH_KEY_CHARACTERS, WATCHERS},
};
use str0m::RtcError;
use tokio::sync::broadcast::{self, error::RecvError};

use super::{
    Node,
    encoding::Encoded,
    hud::Page,
    peer::{Peer, PeerEvent},
    stream::CONNECT_TIMEOUT,
    view::View,
};

/// Frames and blocks of sound that may wait for one watcher, who then starts again at a keyframe.
const WAITING_ACTS: usize = 64;

/// The player pays for each keyframe, so all their watchers together get one no more often than this.
const KEYFRAME_INTERVAL: Duration = Duration::from_secs(2);

const BEAT: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub(super) enum Act {
    Video(Arc<Encoded>),
    /// With the samples before it.
    Sound(Arc<[u8]>, u64),
    End(CloseReason),
}

#[derive(Default)]
pub(super) struct Gallery {
    /// `None` unless the player is sharing.
    show: Mutex<Option<(WatchKey, broadcast::Sender<Act>)>>,
    wants_keyframe: AtomicBool,
    last_keyframe: Mutex<Option<Instant>>,
}

impl Gallery {
    /// Returns the link's key. A secret that could be guessed counts as none.
    pub(super) fn share(&self, secret: Option<&str>) -> Option<String> {
        let secret = secret.filter(|secret| WATCH_KEY_CHARACTERS.contains(&secret.len()));
        let link = secret.map(|secret| hex::encode(&protocol::sha256(secret.as_bytes())[..16]));
        let key = link.as_ref().map(|link| protocol::sha256(link.as_bytes()));
        if key != self.key() {
            *self.show.lock() = key.map(|key| (key, broadcast::Sender::new(WAITING_ACTS)));
        }
        link
    }

    pub(super) fn key(&self) -> Option<WatchKey> {
        Some(self.show.lock().as_ref()?.0)
    }

    pub(super) fn count(&self) -> usize {
        self.show.lock().as_ref().map_or(0, |(_, acts)| acts.receiver_count())
    }

    pub(super) fn show(&self, act: Act) {
        _ = self.show.lock().as_ref().map(|(_, acts)| acts.send(act));
    }

    /// Whether a watcher is to have a keyframe now.
    pub(super) fn take_keyframe_wish(&self, now: Instant) -> bool {
        let mut last = self.last_keyframe.lock();
        let is_due = last.is_none_or(|last| now >= last + KEYFRAME_INTERVAL)
            && self.wants_keyframe.swap(false, Ordering::Relaxed);
        *last = is_due.then_some(now).or(*last);
        is_due
    }

    fn admit(&self, key: WatchKey) -> Option<Result<broadcast::Receiver<Act>, ViewRefusal>> {
        let show = self.show.lock();
        let (_, acts) = show.as_ref().filter(|(shared, _)| *shared == key)?;
        Some((acts.receiver_count() < WATCHERS).then(|| acts.subscribe()).ok_or(ViewRefusal::Full))
    }
}

pub(super) async fn watch(
    node: Arc<Node>,
    Watch { key, offer }: Watch,
) -> Result<String, ViewRefusal> {
    // The newest first, since a page that reloads has two views for a moment.
    let mut views = node.painter.views().into_iter().rev();
    let admitted = views.find_map(|view| Some((view.gallery.admit(key)?, view)));
    let (acts, view) = admitted.ok_or(ViewRefusal::NotShared)?;
    let acts = acts?;
    let (peer, answer) =
        Peer::answer(&offer, &[view.codec], &node.media).map_err(ViewRefusal::BadOffer)?;
    let mut watcher = Watcher { view, peer, is_open: false, is_in_step: false, told_paused: None };
    node.tasks.spawn(async move {
        let reason = watcher.follow(acts).await;
        watcher.peer.hang_up(reason.ok().flatten()).await;
    });
    Ok(answer)
}

struct Watcher {
    view: Arc<View>,
    peer: Peer,
    is_open: bool,
    /// Whether they have had every frame since a keyframe.
    is_in_step: bool,
    told_paused: Option<bool>,
}

impl Watcher {
    /// Returns why it must stop, unless it was the watcher who left.
    async fn follow(
        &mut self,
        mut acts: broadcast::Receiver<Act>,
    ) -> Result<Option<CloseReason>, RtcError> {
        let (began, mut beat) = (Instant::now(), tokio::time::interval(BEAT));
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
                act = acts.recv() => match act {
                    Ok(Act::End(reason)) => return Ok(Some(reason)),
                    Err(RecvError::Closed) => return Ok(Some(CloseReason::Revoked)),
                    _ if !self.is_open => {}
                    Ok(Act::Video(frame)) => self.pass_on(&frame)?,
                    Ok(Act::Sound(bytes, samples)) => self.peer.send_audio(&bytes, samples)?,
                    Err(RecvError::Lagged(_)) => self.is_in_step = false,
                },
            }
        }
        Ok(None)
    }

    /// A watcher whose connection is too slow misses frames, and never slows the player.
    fn pass_on(&mut self, frame: &Encoded) -> Result<(), RtcError> {
        let has_room = !self.peer.outbox.is_congested(Instant::now());
        self.is_in_step = has_room && (self.is_in_step || frame.is_keyframe);
        if self.is_in_step {
            return self.peer.send_video(&frame.bytes, frame.due, frame.timestamp);
        }
        if has_room {
            self.want_keyframe();
        }
        Ok(())
    }

    fn want_keyframe(&self) {
        self.view.gallery.wants_keyframe.store(true, Ordering::Relaxed);
    }

    fn tell(&mut self) {
        let paused = self.view.is_hidden.load(Ordering::Relaxed);
        let message = || ToPage::Watching { name: self.view.name.clone(), paused };
        if self.told_paused != Some(paused) && self.peer.tell(message) {
            self.told_paused = Some(paused);
        }
    }
}
