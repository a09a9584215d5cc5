//! A spectator's task, which forwards a player's stream and ignores their own page's input.

use std::{
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use protocol::{
    Size,
    calls::node::{ViewError, Watch, WatchKey},
    channel::{CloseReason, ToPage},
};
use str0m::RtcError;
use tokio::sync::broadcast::error::RecvError;

use super::{
    broadcast::{FeedEvent, FeedReceiver, FeedSubscription, StreamInfo},
    registry::SessionRequest,
    state::NodeState,
};
use crate::{
    PageChannel, VideoFrame,
    view::CONNECT_TIMEOUT,
    webrtc::{PeerConnection, PeerEvent},
};

/// How often it looks whether the player has paused.
const STATUS_INTERVAL: Duration = Duration::from_millis(100);

pub(super) async fn watch(node: Arc<NodeState>, call: Watch) -> Result<String, ViewError> {
    let FeedSubscription { stream, events } = subscribe(&node, call.key).await?;
    let (peer, answer) = PeerConnection::answer(&call.offer, &[stream.codec], &node.media)?;
    let mut spectator =
        Spectator { stream, peer, is_open: false, is_in_sync: false, paused_sent: None };
    node.tasks.spawn(async move {
        let reason = spectator.run(events).await;
        spectator.peer.close(reason.ok().flatten()).await;
    });
    Ok(answer)
}

async fn subscribe(node: &NodeState, key: WatchKey) -> Result<FeedSubscription, ViewError> {
    // The newest first, since a page that reloads has two views for a moment.
    for session in node.sessions.all().into_iter().rev() {
        let answer = session.request(|reply| SessionRequest::Spectate(key, reply)).await;
        if let Ok(subscription) = answer.await {
            return subscription;
        }
    }
    Err(ViewError::NotShared)
}

struct Spectator {
    stream: Arc<StreamInfo>,
    peer: PeerConnection,
    is_open: bool,
    /// Whether they have had every frame since a keyframe.
    is_in_sync: bool,
    paused_sent: Option<bool>,
}

impl Spectator {
    /// Returns why it must stop, unless it was the spectator who left.
    async fn run(&mut self, mut events: FeedReceiver) -> Result<Option<CloseReason>, RtcError> {
        let began = Instant::now();
        let mut status = tokio::time::interval(STATUS_INTERVAL);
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
                _ = status.tick() => self.send_status(),
                received = events.recv() => match received {
                    Ok(FeedEvent::End) => return Ok(Some(CloseReason::Replaced)),
                    Err(RecvError::Closed) => return Ok(Some(CloseReason::Revoked)),
                    _ if !self.is_open => {}
                    Ok(FeedEvent::Video(frame)) if !self.can_decode(&frame) => return Ok(Some(CloseReason::Failed)),
                    Ok(FeedEvent::Video(frame)) => self.forward(&frame)?,
                    Ok(FeedEvent::Audio(bytes, timestamp)) => self.peer.send_audio(&bytes, timestamp)?,
                    Err(RecvError::Lagged(_)) => self.is_in_sync = false,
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
    fn forward(&mut self, frame: &VideoFrame) -> Result<(), RtcError> {
        let has_room = !self.peer.feedback(Instant::now()).is_congested;
        self.is_in_sync = has_room && (self.is_in_sync || frame.encoded.is_keyframe);
        if self.is_in_sync {
            return self.peer.send_video(frame);
        }
        if has_room {
            self.want_keyframe();
        }
        Ok(())
    }

    fn want_keyframe(&self) {
        self.stream.wants_keyframe.store(true, Ordering::Relaxed);
    }

    fn send_status(&mut self) {
        let paused = self.stream.is_paused.load(Ordering::Relaxed);
        let message = || ToPage::Watching { name: self.stream.name.clone(), paused };
        if self.paused_sent != Some(paused) && self.peer.try_send(message) {
            self.paused_sent = Some(paused);
        }
    }
}
