//! Which engine holds each link, and the answers and news that wait for it.

use std::{collections::hash_map::Entry, net::SocketAddr, sync::Arc, time::Duration};

use parking_lot::Mutex;
use protocol::{
    EngineId, LinkId, Seat,
    calls::world::{
        Attached, DisconnectReason, Hud, LinkGrant, SeatUpdates, ServerMessage, WorldError,
    },
    limits::WAITING_CHAT_MESSAGES,
    random_bytes,
};
use rustc_hash::FxHashMap;
use tokio::sync::{Notify, oneshot};

use crate::{realm::TickOutput, sim::players::SeatKey};

/// How long a request for news is held when there is none.
const NEWS_WAIT: Duration = Duration::from_secs(1);

/// HUDs in one answer, which keeps it well within a bus message.
const HUDS_PER_ANSWER: usize = 8192;

/// Messages after which an answer takes no further seat's. A guild's list can be some kilobytes.
const MESSAGES_PER_ANSWER: usize = 512;

type AttachReply = Result<Attached, WorldError>;
type AttachAnswer = oneshot::Receiver<AttachReply>;

struct LinkState {
    holder: EngineId,
    attaching: FxHashMap<Seat, oneshot::Sender<AttachReply>>,
    /// Each seat's latest, so that a slow holder builds no queue.
    huds: FxHashMap<Seat, Hud>,
    /// Each seat's latest of each kind, and its latest chat messages.
    messages: FxHashMap<Seat, Vec<ServerMessage>>,
    unseated: Vec<(Seat, DisconnectReason)>,
    /// Notified when there is news.
    wake: Arc<Notify>,
}

#[derive(Default)]
struct RouterState {
    links: FxHashMap<LinkId, LinkState>,
    opened: u32,
    /// Keys that the network's thread has yet to take.
    grants: Vec<LinkGrant>,
    /// Moderators who wait for the tick's answer, by their order's number.
    acts: FxHashMap<u64, oneshot::Sender<Result<(), WorldError>>>,
    orders: u64,
}

impl LinkState {
    fn has_news(&self) -> bool {
        !self.huds.is_empty() || !self.messages.is_empty() || !self.unseated.is_empty()
    }

    fn push_message(&mut self, seat: Seat, message: ServerMessage) {
        let messages = self.messages.entry(seat).or_default();
        messages.retain(|earlier| !message.supersedes(earlier));
        let is_chat = |message: &ServerMessage| matches!(message, ServerMessage::Chat(_));
        let is_full = messages.len() > WAITING_CHAT_MESSAGES;
        if is_full && let Some(oldest) = messages.iter().position(is_chat) {
            messages.remove(oldest);
        }
        messages.push(message);
    }

    /// A seat's HUD never overtakes its messages, so "no longer saving" comes with the saved sheet.
    fn take_news(&mut self) -> SeatUpdates {
        let mut messages = Vec::new();
        self.messages.retain(|seat, waiting| {
            if messages.len() < MESSAGES_PER_ANSWER {
                messages.extend(waiting.drain(..).map(|message| (*seat, message)));
            }
            !waiting.is_empty()
        });
        let huds = self.huds.extract_if(|seat, _| !self.messages.contains_key(seat));
        let huds = huds.take(HUDS_PER_ANSWER).collect();
        SeatUpdates { messages, huds, unseated: std::mem::take(&mut self.unseated) }
    }
}

#[derive(Default)]
pub struct SessionRouter(Mutex<RouterState>);

impl SessionRouter {
    pub fn open(&self, holder: EngineId, address: SocketAddr) -> LinkGrant {
        let mut router = self.0.lock();
        router.opened = router.opened.wrapping_add(1);
        let grant = LinkGrant {
            link: LinkId(router.opened),
            address,
            up_key: random_bytes(),
            down_key: random_bytes(),
        };
        let state = LinkState {
            holder,
            attaching: FxHashMap::default(),
            huds: FxHashMap::default(),
            messages: FxHashMap::default(),
            unseated: Vec::new(),
            wake: Arc::default(),
        };
        router.links.insert(grant.link, state);
        router.grants.push(grant.clone());
        grant
    }

    pub(super) fn take_grants(&self) -> Vec<LinkGrant> {
        std::mem::take(&mut self.0.lock().grants)
    }

    pub(super) fn close(&self, link: LinkId) {
        self.0.lock().links.remove(&link);
    }

    pub(super) fn holder(&self, link: LinkId) -> Option<EngineId> {
        Some(self.0.lock().links.get(&link)?.holder)
    }

    pub(super) fn is_held_by(&self, link: LinkId, engine: EngineId) -> bool {
        self.holder(link) == Some(engine)
    }

    /// Where the realm's answer to an attachment will come.
    pub(super) fn await_answer(&self, (link, seat): SeatKey) -> Result<AttachAnswer, WorldError> {
        let (sender, answer) = oneshot::channel();
        let links = &mut self.0.lock().links;
        links.get_mut(&link).ok_or(WorldError::NoSuchLink)?.attaching.insert(seat, sender);
        Ok(answer)
    }

    /// A number for a moderator's order, and where the realm's answer to it will come.
    pub(super) fn await_act(&self) -> (u64, oneshot::Receiver<Result<(), WorldError>>) {
        let router = &mut *self.0.lock();
        let (sender, answer) = oneshot::channel();
        router.orders += 1;
        router.acts.retain(|_, waiting| !waiting.is_closed());
        router.acts.insert(router.orders, sender);
        (router.orders, answer)
    }

    /// Stops keeping anything for a seat that has been given up.
    pub(super) fn forget(&self, (link, seat): SeatKey) {
        if let Some(state) = self.0.lock().links.get_mut(&link) {
            state.attaching.remove(&seat);
            state.huds.remove(&seat);
            state.messages.remove(&seat);
        }
    }

    pub async fn await_news(&self, link: LinkId) -> Result<SeatUpdates, WorldError> {
        let wake = self.0.lock().links.get(&link).ok_or(WorldError::NoSuchLink)?.wake.clone();
        _ = tokio::time::timeout(NEWS_WAIT, wake.notified()).await;
        let mut router = self.0.lock();
        let state = router.links.get_mut(&link).ok_or(WorldError::NoSuchLink)?;
        let news = state.take_news();
        if state.has_news() {
            wake.notify_one();
        }
        Ok(news)
    }

    /// Whether any link has news that its holder has yet to fetch.
    pub(super) fn has_news(&self) -> bool {
        self.0.lock().links.values().any(LinkState::has_news)
    }

    pub(super) fn dispatch(&self, output: TickOutput) {
        let RouterState { links, acts, .. } = &mut *self.0.lock();
        for (order, outcome) in output.acted {
            acts.remove(&order).map(|moderator| moderator.send(outcome));
        }
        for ((link, seat), message) in output.messages {
            links.entry(link).and_modify(|state| state.push_message(seat, message));
        }
        for ((link, seat), answer) in output.attached {
            let caller = links.get_mut(&link).and_then(|state| state.attaching.remove(&seat));
            if let Some(caller) = caller {
                _ = caller.send(answer);
            }
        }
        for ((link, seat), hud) in output.huds {
            match links.get_mut(&link).map(|state| state.huds.entry(seat)) {
                Some(Entry::Occupied(mut unsent)) => {
                    _ = unsent.insert(Hud { notice: hud.notice.or(unsent.get().notice), ..hud })
                }
                Some(Entry::Vacant(slot)) => _ = slot.insert(hud),
                None => {}
            }
        }
        for ((link, seat), why) in output.unseated {
            links.entry(link).and_modify(|state| state.unseated.push((seat, why)));
        }
        for state in links.values().filter(|state| state.has_news()) {
            state.wake.notify_one();
        }
    }
}
