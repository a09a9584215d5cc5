//! Which engine holds each link, and the answers and news that wait for it.

use std::{collections::hash_map::Entry, net::SocketAddr, sync::Arc, time::Duration};

use parking_lot::Mutex;
use protocol::{
    EngineId, LinkId, Seat,
    calls::world::{Attached, Hud, LinkGrant, News, Refusal, Unseated},
    random_bytes,
};
use rustc_hash::FxHashMap;
use tokio::sync::{Notify, oneshot};

use crate::{SeatKey, TickOutput};

/// How long a request for news is held when there is none.
const NEWS_WAIT: Duration = Duration::from_secs(1);

/// HUDs in one answer, which keeps it well within a bus message.
const HUDS_PER_ANSWER: usize = 8192;

type Answer = Result<Attached, Refusal>;

struct Line {
    holder: EngineId,
    attaching: FxHashMap<Seat, oneshot::Sender<Answer>>,
    /// Each seat's latest, so that a slow holder builds no queue.
    huds: FxHashMap<Seat, Hud>,
    unseated: Vec<(Seat, Unseated)>,
    has_news: Arc<Notify>,
}

#[derive(Default)]
struct Lines {
    lines: FxHashMap<LinkId, Line>,
    opened: u32,
    /// Keys that the network's thread has yet to take.
    grants: Vec<LinkGrant>,
}

#[derive(Default)]
pub(super) struct Switchboard(Mutex<Lines>);

impl Switchboard {
    pub(super) fn open(&self, holder: EngineId, address: SocketAddr) -> LinkGrant {
        let mut lines = self.0.lock();
        lines.opened = lines.opened.wrapping_add(1);
        let grant = LinkGrant {
            link: LinkId(lines.opened),
            address,
            up_key: random_bytes(),
            down_key: random_bytes(),
        };
        let line = Line {
            holder,
            attaching: FxHashMap::default(),
            huds: FxHashMap::default(),
            unseated: Vec::new(),
            has_news: Arc::default(),
        };
        lines.lines.insert(grant.link, line);
        lines.grants.push(grant.clone());
        grant
    }

    pub(super) fn take_grants(&self) -> Vec<LinkGrant> {
        std::mem::take(&mut self.0.lock().grants)
    }

    pub(super) fn close(&self, link: LinkId) {
        self.0.lock().lines.remove(&link);
    }

    pub(super) fn holder(&self, link: LinkId) -> Option<EngineId> {
        Some(self.0.lock().lines.get(&link)?.holder)
    }

    /// Where the realm's answer to an attachment will come.
    pub(super) fn await_answer(
        &self,
        (link, seat): SeatKey,
    ) -> Result<oneshot::Receiver<Answer>, Refusal> {
        let (sender, answer) = oneshot::channel();
        self.0
            .lock()
            .lines
            .get_mut(&link)
            .ok_or(Refusal::NoSuchLink)?
            .attaching
            .insert(seat, sender);
        Ok(answer)
    }

    /// Stops keeping anything for a seat that has been given up.
    pub(super) fn forget(&self, (link, seat): SeatKey) {
        if let Some(line) = self.0.lock().lines.get_mut(&link) {
            line.attaching.remove(&seat);
            line.huds.remove(&seat);
        }
    }

    pub(super) async fn await_news(&self, link: LinkId) -> Result<News, Refusal> {
        let has_news = self.0.lock().lines.get(&link).ok_or(Refusal::NoSuchLink)?.has_news.clone();
        _ = tokio::time::timeout(NEWS_WAIT, has_news.notified()).await;
        let mut lines = self.0.lock();
        let line = lines.lines.get_mut(&link).ok_or(Refusal::NoSuchLink)?;
        let huds = line.huds.extract_if(|_, _| true).take(HUDS_PER_ANSWER).collect();
        if !line.huds.is_empty() {
            has_news.notify_one();
        }
        Ok(News { huds, unseated: std::mem::take(&mut line.unseated) })
    }

    pub(super) fn dispatch(&self, output: TickOutput) {
        let lines = &mut self.0.lock().lines;
        for ((link, seat), answer) in output.attached {
            if let Some(caller) = lines.get_mut(&link).and_then(|line| line.attaching.remove(&seat))
            {
                _ = caller.send(answer);
            }
        }
        for ((link, seat), hud) in output.huds {
            match lines.get_mut(&link).map(|line| line.huds.entry(seat)) {
                Some(Entry::Occupied(mut unsent)) => {
                    _ = unsent.insert(Hud { notice: hud.notice.or(unsent.get().notice), ..hud })
                }
                Some(Entry::Vacant(place)) => _ = place.insert(hud),
                None => {}
            }
        }
        for ((link, seat), why) in output.unseated {
            lines.entry(link).and_modify(|line| line.unseated.push((seat, why)));
        }
        lines
            .values()
            .filter(|line| !line.huds.is_empty() || !line.unseated.is_empty())
            .for_each(|line| line.has_news.notify_one());
    }
}
