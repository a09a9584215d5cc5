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

/// Words after which an answer takes no further seat's. A guild's list can be some kilobytes.
const WORDS_PER_ANSWER: usize = 512;

type AttachReply = Result<Attached, WorldError>;

struct LinkState {
    holder: EngineId,
    attaching: FxHashMap<Seat, oneshot::Sender<AttachReply>>,
    /// Each seat's latest, so that a slow holder builds no queue.
    huds: FxHashMap<Seat, Hud>,
    /// Each seat's latest of each kind, and its latest lines of chat.
    words: FxHashMap<Seat, Vec<ServerMessage>>,
    unseated: Vec<(Seat, DisconnectReason)>,
    has_news: Arc<Notify>,
}

#[derive(Default)]
struct RouterState {
    links: FxHashMap<LinkId, LinkState>,
    opened: u32,
    /// Keys that the network's thread has yet to take.
    grants: Vec<LinkGrant>,
    /// Game masters who wait for the tick's answer, by their order's number.
    acts: FxHashMap<u64, oneshot::Sender<Result<(), WorldError>>>,
    orders: u64,
}

impl LinkState {
    fn has_news(&self) -> bool {
        !self.huds.is_empty() || !self.words.is_empty() || !self.unseated.is_empty()
    }

    fn push_message(&mut self, seat: Seat, word: ServerMessage) {
        let words = self.words.entry(seat).or_default();
        words.retain(|earlier| !word.supersedes(earlier));
        let is_chat = |word: &ServerMessage| matches!(word, ServerMessage::Chat(_));
        if let Some(oldest) =
            words.iter().position(is_chat).filter(|_| words.len() > WAITING_CHAT_MESSAGES)
        {
            words.remove(oldest);
        }
        words.push(word);
    }

    /// A seat's HUD never overtakes its words, so "no longer saving" comes with the saved sheet.
    fn take_news(&mut self) -> SeatUpdates {
        let mut words = Vec::new();
        self.words.retain(|seat, waiting| {
            if words.len() < WORDS_PER_ANSWER {
                words.extend(waiting.drain(..).map(|word| (*seat, word)));
            }
            !waiting.is_empty()
        });
        let huds = self.huds.extract_if(|seat, _| !self.words.contains_key(seat));
        let huds = huds.take(HUDS_PER_ANSWER).collect();
        SeatUpdates { messages: words, huds, unseated: std::mem::take(&mut self.unseated) }
    }
}

#[derive(Default)]
pub struct SessionRouter(Mutex<RouterState>);

impl SessionRouter {
    pub fn open(&self, holder: EngineId, address: SocketAddr) -> LinkGrant {
        let mut links = self.0.lock();
        links.opened = links.opened.wrapping_add(1);
        let grant = LinkGrant {
            link: LinkId(links.opened),
            address,
            up_key: random_bytes(),
            down_key: random_bytes(),
        };
        let link_state = LinkState {
            holder,
            attaching: FxHashMap::default(),
            huds: FxHashMap::default(),
            words: FxHashMap::default(),
            unseated: Vec::new(),
            has_news: Arc::default(),
        };
        links.links.insert(grant.link, link_state);
        links.grants.push(grant.clone());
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

    /// Where the realm's answer to an attachment will come.
    pub(super) fn await_answer(
        &self,
        (link, seat): SeatKey,
    ) -> Result<oneshot::Receiver<AttachReply>, WorldError> {
        let (sender, answer) = oneshot::channel();
        self.0
            .lock()
            .links
            .get_mut(&link)
            .ok_or(WorldError::NoSuchLink)?
            .attaching
            .insert(seat, sender);
        Ok(answer)
    }

    /// A number for a game master's order, and where the realm's answer to it will come.
    pub(super) fn await_act(&self) -> (u64, oneshot::Receiver<Result<(), WorldError>>) {
        let links = &mut *self.0.lock();
        let (sender, answer) = oneshot::channel();
        links.orders += 1;
        links.acts.retain(|_, waiting| !waiting.is_closed());
        links.acts.insert(links.orders, sender);
        (links.orders, answer)
    }

    /// Stops keeping anything for a seat that has been given up.
    pub(super) fn forget(&self, (link, seat): SeatKey) {
        if let Some(link_state) = self.0.lock().links.get_mut(&link) {
            link_state.attaching.remove(&seat);
            link_state.huds.remove(&seat);
            link_state.words.remove(&seat);
        }
    }

    pub async fn await_news(&self, link: LinkId) -> Result<SeatUpdates, WorldError> {
        let has_news =
            self.0.lock().links.get(&link).ok_or(WorldError::NoSuchLink)?.has_news.clone();
        _ = tokio::time::timeout(NEWS_WAIT, has_news.notified()).await;
        let mut links = self.0.lock();
        let link_state = links.links.get_mut(&link).ok_or(WorldError::NoSuchLink)?;
        let news = link_state.take_news();
        if link_state.has_news() {
            has_news.notify_one();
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
        for ((link, seat), word) in output.messages {
            links.entry(link).and_modify(|link_state| link_state.push_message(seat, word));
        }
        for ((link, seat), answer) in output.attached {
            if let Some(caller) =
                links.get_mut(&link).and_then(|link_state| link_state.attaching.remove(&seat))
            {
                _ = caller.send(answer);
            }
        }
        for ((link, seat), hud) in output.huds {
            match links.get_mut(&link).map(|link_state| link_state.huds.entry(seat)) {
                Some(Entry::Occupied(mut unsent)) => {
                    _ = unsent.insert(Hud { notice: hud.notice.or(unsent.get().notice), ..hud })
                }
                Some(Entry::Vacant(slot)) => _ = slot.insert(hud),
                None => {}
            }
        }
        for ((link, seat), why) in output.unseated {
            links.entry(link).and_modify(|link_state| link_state.unseated.push((seat, why)));
        }
        links
            .values()
            .filter(|link_state| link_state.has_news())
            .for_each(|link_state| link_state.has_news.notify_one());
    }
}
