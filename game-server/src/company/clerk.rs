//! The module's dealings with the database.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use protocol::{CharacterId, play::Name};
use store::{GuildId, Report, Standing, Store, StoreError, StoredGuild};

use super::refusal::{Refusal, quoted};

/// How long the database has for one question.
const PATIENCE: Duration = Duration::from_secs(10);

pub(super) enum Job {
    Read(Vec<CharacterId>),
    /// For the character that asked.
    Write(CharacterId, Entry),
}

pub(super) enum Entry {
    /// By name, since they need not be playing. So is a report's subject.
    Ignore(String),
    Unignore(CharacterId, String),
    Report(Report),
    Found(Name),
    Join(GuildId),
    /// Takes this member out.
    Part(GuildId, CharacterId),
}

impl Entry {
    /// Whose standing it changes.
    pub(super) fn concerns(&self, asker: CharacterId) -> CharacterId {
        if let Self::Part(_, member) = self { *member } else { asker }
    }
}

pub(super) enum Outcome {
    /// `None` if the database did not answer.
    Read(Vec<CharacterId>, Option<Reading>),
    Wrote(CharacterId, Written),
}

pub(super) struct Reading {
    pub(super) standings: HashMap<CharacterId, Standing>,
    /// Those that the standings name.
    pub(super) guilds: Vec<StoredGuild>,
}

/// Names are as their owners write them.
pub(super) enum Written {
    Ignored(CharacterId, String),
    Unignored(CharacterId, String),
    Reported(String),
    Founded(GuildId, Name),
    Joined(GuildId),
    Parted(GuildId, CharacterId),
    Refused(Refusal),
    /// The database did not answer, so this character's standing may have changed or not.
    InDoubt(CharacterId),
}

pub(super) async fn carry_out(store: &Store, job: Job) -> Outcome {
    match job {
        Job::Read(characters) => {
            let reading = read(store, &characters).await;
            Outcome::Read(characters, reading)
        }
        Job::Write(asker, entry) => {
            let concerned = entry.concerns(asker);
            let written = patiently(write(store, asker, entry)).await;
            Outcome::Wrote(asker, written.unwrap_or(Written::InDoubt(concerned)))
        }
    }
}

async fn read(store: &Store, characters: &[CharacterId]) -> Option<Reading> {
    let standings = patiently(store.standing(characters)).await?;
    let named: HashSet<_> = standings.values().filter_map(|standing| standing.guild).collect();
    let mut guilds = Vec::new();
    for guild in named {
        guilds.extend(patiently(store.guild(guild)).await?);
    }
    Some(Reading { standings, guilds })
}

async fn write(store: &Store, asker: CharacterId, entry: Entry) -> Result<Written, StoreError> {
    let unknown = |name: &str| Ok(Written::Refused(Refusal::NoSuchName(quoted(name))));
    Ok(match entry {
        Entry::Ignore(name) => {
            let Some(other) = store.find_character(&name).await? else { return unknown(&name) };
            store.set_ignored(asker, other.id, true).await?;
            Written::Ignored(other.id, other.name)
        }
        Entry::Unignore(other, name) => {
            store.set_ignored(asker, other, false).await?;
            Written::Unignored(other, name)
        }
        Entry::Report(report) => {
            let Some(subject) = store.find_character(&report.subject).await? else {
                return unknown(&report.subject);
            };
            store.file_report(&Report { subject: subject.name.clone(), ..report }).await?;
            Written::Reported(subject.name)
        }
        Entry::Found(name) => match store.found_guild(&name, asker).await {
            Err(StoreError::NameTaken) => Written::Refused(Refusal::NameTaken),
            guild => Written::Founded(guild?, name),
        },
        Entry::Join(guild) => {
            store.join_guild(guild, asker).await?;
            Written::Joined(guild)
        }
        Entry::Part(guild, member) => {
            store.leave_guild(member).await?;
            Written::Parted(guild, member)
        }
    })
}

async fn patiently<T>(question: impl Future<Output = Result<T, StoreError>>) -> Option<T> {
    match tokio::time::timeout(PATIENCE, question).await {
        Ok(Ok(answer)) => return Some(answer),
        Ok(Err(error)) => {
            tracing::warn!(%error, "guilds, mutes and reports cannot use the database")
        }
        Err(_) => tracing::warn!("guilds, mutes and reports had no answer from the database"),
    }
    None
}
