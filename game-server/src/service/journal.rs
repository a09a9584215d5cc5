//! The one ordered queue between the rules and the database.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use protocol::CharacterId;
use store::{CommitResult, JournalWrite, ScoreSubmission, Store, StoreError};
use telemetry::Histogram;
use tokio::{
    sync::{Notify, watch},
    time::sleep,
};

use super::inbox::Inbox;
use crate::realm::{Event, JournalEntry, JournalHealth};

/// Entries at which the journal counts as full: half a minute of ten thousand players.
const CAPACITY: u64 = 100_000;
const ENTRIES_PER_COMMIT: usize = 4000;

/// A pause between commits, which gathers a busy world's saves into few transactions.
const GATHER: Duration = Duration::from_millis(100);
const RETRY: Duration = Duration::from_millis(500);

/// How long a commit may go unanswered before the journal counts as stalled.
const STALL_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Default)]
struct JournalQueue {
    /// Those that no commit has taken yet.
    entries: VecDeque<JournalEntry>,
    /// Entries ever appended.
    appended: u64,
    /// When the commit under way counts as stalled: after [`STALL_TIMEOUT`], or as soon as it fails.
    stalls_at: Option<Instant>,
}

/// The entries of one commit, by kind. A character is not saved between a claim and its answer, so
/// storing the writes before the claims keeps each character's order.
#[derive(Default)]
struct CommitBatch {
    entries: usize,
    writes: Vec<JournalWrite>,
    claims: Vec<CharacterId>,
    /// By zone.
    scores: BTreeMap<String, Vec<ScoreSubmission>>,
}

impl CommitBatch {
    /// Scores go first, so that their failure repeats no claim.
    async fn store(&self, store: &Store) -> Result<(CommitResult, Vec<Event>), StoreError> {
        let mut leaderboards = Vec::new();
        for (zone, scores) in &self.scores {
            let best = store.submit_scores(zone, scores).await?.into();
            leaderboards.push(Event::HighScores { zone: zone.clone(), best });
        }
        Ok((store.commit(&self.writes, &self.claims).await?, leaderboards))
    }
}

#[derive(Default)]
pub struct Journal {
    queue: Mutex<JournalQueue>,
    /// Entries ever stored.
    stored: watch::Sender<u64>,
    changed: Notify,
    closed: AtomicBool,
}

impl Journal {
    pub(super) fn append(&self, entries: Vec<JournalEntry>) {
        if !entries.is_empty() {
            let mut queue = self.queue.lock();
            queue.appended += entries.len() as u64;
            queue.entries.extend(entries);
            self.changed.notify_one();
        }
    }

    /// Entries that are not stored yet.
    pub(super) fn backlog(&self) -> u64 {
        let stored = *self.stored.borrow();
        self.queue.lock().appended - stored
    }

    pub(super) fn health(&self, now: Instant) -> JournalHealth {
        let stalls_at = self.queue.lock().stalls_at;
        match stalls_at {
            _ if self.backlog() >= CAPACITY => JournalHealth::Full,
            Some(stalls_at) if stalls_at <= now => JournalHealth::Stalled,
            _ => JournalHealth::Well,
        }
    }

    /// Waits until all that is in the journal now is stored.
    pub async fn flushed(&self) {
        let appended = self.queue.lock().appended;
        _ = self.stored.subscribe().wait_for(|stored| *stored >= appended).await;
    }

    /// Lets [`Self::run`] end once all is stored.
    pub(super) fn close(&self) {
        self.closed.store(true, Ordering::Release);
        self.changed.notify_one();
    }

    /// Commits the journal in batches. The rules hear of each save as [`Event::Committed`] or
    /// [`Event::Fenced`], and of each claim as [`Event::Claimed`].
    pub async fn run(self: Arc<Self>, store: Store, inbox: Arc<Inbox>, commit_seconds: Histogram) {
        loop {
            let closed = self.closed.load(Ordering::Acquire);
            let batch = self.take();
            let taken = batch.entries;
            if taken == 0 {
                if closed {
                    return;
                }
                self.changed.notified().await;
                continue;
            }
            let started = Instant::now();
            let (CommitResult { fenced, claimed }, leaderboards) =
                self.commit(&batch, &store).await;
            let CommitBatch { writes, claims, .. } = batch;
            commit_seconds.observe(started.elapsed().as_secs_f64());
            let saves = writes.iter().flat_map(JournalWrite::saves);
            let saves = saves.map(|save| match fenced.contains(&(save.character, save.epoch)) {
                true => Event::Fenced { character: save.character, epoch: save.epoch },
                false => Event::committed(save),
            });
            let claims = claims.into_iter().zip(claimed);
            let claims = claims.map(|(character, claimed)| Event::Claimed { character, claimed });
            inbox.post_all(saves.chain(claims).chain(leaderboards).collect());
            self.stored.send_modify(|stored| *stored += taken as u64);
            if taken < ENTRIES_PER_COMMIT && !closed {
                sleep(GATHER).await;
            }
        }
    }

    fn take(&self) -> CommitBatch {
        let mut batch = CommitBatch::default();
        let entries = &mut self.queue.lock().entries;
        batch.entries = entries.len().min(ENTRIES_PER_COMMIT);
        for entry in entries.drain(..batch.entries) {
            match entry {
                JournalEntry::Write(write) => batch.writes.push(write),
                JournalEntry::Claim(character) => batch.claims.push(character),
                JournalEntry::Score { zone, score } => {
                    batch.scores.entry(zone).or_default().extend(score)
                }
            }
        }
        batch
    }

    /// Tries until the database takes it. Repeating a commit whose answer was lost is harmless.
    async fn commit(&self, batch: &CommitBatch, store: &Store) -> (CommitResult, Vec<Event>) {
        self.queue.lock().stalls_at = Some(Instant::now() + STALL_TIMEOUT);
        let mut has_failed = false;
        loop {
            match batch.store(store).await {
                Ok(committed) => {
                    if has_failed {
                        tracing::info!("the database takes commits again");
                    }
                    self.queue.lock().stalls_at = None;
                    return committed;
                }
                Err(error) if !std::mem::replace(&mut has_failed, true) => {
                    tracing::error!(%error, "the database refuses commits; play goes on, and nothing changes hands");
                    self.queue.lock().stalls_at = Some(Instant::now());
                }
                Err(error) => tracing::debug!(%error, "the database still refuses"),
            }
            sleep(RETRY).await;
        }
    }
}
