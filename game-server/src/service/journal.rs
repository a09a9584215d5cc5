//! The one ordered queue between the rules and the database.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use parking_lot::Mutex;
use store::Store;
use tokio::{sync::Notify, time::sleep};

use super::Shared;
use crate::{Event, JournalEntry};

/// Entries at which the journal counts as full: half a minute of ten thousand players.
const CAPACITY: usize = 100_000;

const ENTRIES_PER_COMMIT: usize = 4000;

/// A pause between commits, which gathers a busy world's saves into few transactions.
const GATHER: Duration = Duration::from_millis(100);

const RETRY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Journal {
    entries: Mutex<VecDeque<JournalEntry>>,
    changed: Notify,
    closed: AtomicBool,
}

impl Journal {
    pub(super) fn append(&self, entries: Vec<JournalEntry>) {
        if !entries.is_empty() {
            self.entries.lock().extend(entries);
            self.changed.notify_one();
        }
    }

    pub(super) fn is_full(&self) -> bool {
        self.entries.lock().len() >= CAPACITY
    }

    /// Lets [`run`] end once all is stored.
    pub(super) fn close(&self) {
        self.closed.store(true, Ordering::Release);
        self.changed.notify_one();
    }
}

/// Commits the journal in prefixes. An entry leaves it only once it is stored.
pub(super) async fn run(shared: Arc<Shared>, store: Store) {
    let journal = &shared.journal;
    loop {
        let closed = journal.closed.load(Ordering::Acquire);
        let (mut saves, mut claims) = (Vec::new(), Vec::new());
        for entry in journal.entries.lock().iter().take(ENTRIES_PER_COMMIT) {
            // A character is not saved until its claim has been answered, so saves may go first.
            match entry {
                JournalEntry::Save(save) => saves.push(save.clone()),
                JournalEntry::Claim(character) => claims.push(*character),
            }
        }
        let taken = saves.len() + claims.len();
        shared.metrics.journal_entries.set(journal.entries.lock().len() as f64);
        match taken {
            0 if closed => return,
            0 => journal.changed.notified().await,
            _ => match store.commit(&saves, &claims).await {
                Ok(committed) => {
                    journal.entries.lock().drain(..taken);
                    for save in saves {
                        shared.inbox.post(match committed.fenced.contains(&save.character) {
                            true => Event::Fenced { character: save.character, epoch: save.epoch },
                            false => {
                                Event::Committed { character: save.character, kills: save.kills }
                            }
                        });
                    }
                    for (character, claimed) in claims.into_iter().zip(committed.claimed) {
                        shared.inbox.post(Event::Claimed { character, claimed });
                    }
                    if taken < ENTRIES_PER_COMMIT && !closed {
                        sleep(GATHER).await;
                    }
                }
                Err(error) => {
                    tracing::error!(%error, "the database refused a commit; trying again");
                    sleep(RETRY).await;
                }
            },
        }
    }
}
