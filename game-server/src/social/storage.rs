//! The module's database queries.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use protocol::{CharacterId, play::Name};
use store::{GuildId, PlayerReport, SocialProfile, Store, StoreError, StoredGuild};

use super::error::{SocialError, quoted};

/// How long the database has for one query.
const TIMEOUT: Duration = Duration::from_secs(10);

pub(super) enum StoreJob {
    Read(Vec<CharacterId>),
    /// For the character that asked.
    Write(CharacterId, StoreWrite),
}

pub(super) enum StoreWrite {
    /// By name, since they need not be playing. So is a report's subject.
    Ignore(String),
    Unignore(CharacterId, String),
    Report(PlayerReport),
    Found(Name),
    Join(GuildId),
    /// Takes this member out.
    Leave(GuildId, CharacterId),
}

impl StoreWrite {
    /// Whose profile it changes.
    pub(super) fn concerns(&self, asker: CharacterId) -> CharacterId {
        if let Self::Leave(_, member) = self { *member } else { asker }
    }
}

pub(super) enum StoreOutcome {
    /// `None` if the database did not answer.
    Read(Vec<CharacterId>, Option<StoreReading>),
    Wrote(CharacterId, WriteResult),
}

pub(super) struct StoreReading {
    pub(super) profiles: HashMap<CharacterId, SocialProfile>,
    /// Those that the profiles name.
    pub(super) guilds: Vec<StoredGuild>,
}

/// Names are as their owners write them.
pub(super) enum WriteResult {
    Ignored(CharacterId, String),
    Unignored(CharacterId, String),
    Reported(String),
    Founded(GuildId, Name),
    Joined(GuildId),
    Left(GuildId, CharacterId),
    Refused(SocialError),
    /// The database did not answer, so this character's profile may have changed or not.
    InDoubt(CharacterId),
}

pub(super) async fn run(store: &Store, job: StoreJob) -> StoreOutcome {
    match job {
        StoreJob::Read(characters) => {
            let reading = read(store, &characters).await;
            StoreOutcome::Read(characters, reading)
        }
        StoreJob::Write(asker, change) => {
            let concerned = change.concerns(asker);
            let written = with_timeout(write(store, asker, change)).await;
            StoreOutcome::Wrote(asker, written.unwrap_or(WriteResult::InDoubt(concerned)))
        }
    }
}

async fn read(store: &Store, characters: &[CharacterId]) -> Option<StoreReading> {
    let profiles = with_timeout(store.social_profiles(characters)).await?;
    let named: HashSet<_> = profiles.values().filter_map(|profile| profile.guild).collect();
    let mut guilds = Vec::new();
    for guild in named {
        guilds.extend(with_timeout(store.guild(guild)).await?);
    }
    Some(StoreReading { profiles, guilds })
}

async fn write(
    store: &Store,
    asker: CharacterId,
    change: StoreWrite,
) -> Result<WriteResult, StoreError> {
    let unknown = |name: &str| Ok(WriteResult::Refused(SocialError::NoSuchName(quoted(name))));
    Ok(match change {
        StoreWrite::Ignore(name) => {
            let Some(other) = store.find_character(&name).await? else { return unknown(&name) };
            store.set_ignored(asker, other.id, true).await?;
            WriteResult::Ignored(other.id, other.name)
        }
        StoreWrite::Unignore(other, name) => {
            store.set_ignored(asker, other, false).await?;
            WriteResult::Unignored(other, name)
        }
        StoreWrite::Report(report) => {
            let Some(subject) = store.find_character(&report.subject).await? else {
                return unknown(&report.subject);
            };
            store.file_report(&PlayerReport { subject: subject.name.clone(), ..report }).await?;
            WriteResult::Reported(subject.name)
        }
        StoreWrite::Found(name) => match store.create_guild(&name, asker).await {
            Err(StoreError::NameTaken) => WriteResult::Refused(SocialError::NameTaken),
            guild => WriteResult::Founded(guild?, name),
        },
        StoreWrite::Join(guild) => {
            store.join_guild(guild, asker).await?;
            WriteResult::Joined(guild)
        }
        StoreWrite::Leave(guild, member) => {
            store.leave_guild(member).await?;
            WriteResult::Left(guild, member)
        }
    })
}

async fn with_timeout<T>(query: impl Future<Output = Result<T, StoreError>>) -> Option<T> {
    match tokio::time::timeout(TIMEOUT, query).await {
        Ok(Ok(answer)) => return Some(answer),
        Ok(Err(error)) => {
            tracing::warn!(%error, "guilds, mutes and reports cannot use the database")
        }
        Err(_) => tracing::warn!("guilds, mutes and reports had no answer from the database"),
    }
    None
}

/// A request that counts only once it is stored. Names are as the player typed them.
pub(super) enum WriteRequest {
    Ignore(String),
    Unignore(String),
    Report(PlayerReport),
    Found(String),
    Join { guild: GuildId, host: CharacterId },
    Leave,
    Remove(String),
}
