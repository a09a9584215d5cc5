//! What must be read from the database or written to it, and what follows when that is done.
//!
//! There is one job at a time, and a write is judged only when its turn comes. So nothing that was
//! read can undo a later change, and two writes cannot both take a guild's last free slot.

use std::{
    collections::{BTreeSet, VecDeque},
    time::Duration,
};

use protocol::{CharacterId, Quota, play::Name};
use store::SocialProfile;

use super::SocialState;
use crate::social::{
    error::{SocialError, SocialResult, quoted},
    players::find_named,
    storage::{StoreJob, StoreOutcome, StoreReading, StoreWrite, WriteRequest, WriteResult},
};

/// Each write costs a commit.
const WRITES: Quota = Quota { burst: 20, interval: Duration::from_secs(2) };

/// Writes that may wait for the database, and for how long. Any other is refused.
pub(super) const WAITING_WRITES: usize = 256;
pub(super) const WRITE_WAIT: Duration = Duration::from_secs(10);

/// Profiles that are read at once.
pub(super) const BATCH: usize = 500;

/// The pause before a read that failed is tried again.
const READ_RETRY: Duration = Duration::from_secs(1);

/// Players whom one can ignore. The list is searched for each message that they would hear.
const MOST_IGNORED: usize = 100;

#[derive(Default)]
pub(super) struct Persistence {
    /// Those who are playing, and whose profile is yet to be asked for.
    unread: BTreeSet<CharacterId>,
    read_after: Duration,
    /// Each with its asker and when it is given up, the oldest first.
    writes: VecDeque<(CharacterId, WriteRequest, Duration)>,
    /// Reads and writes take turns, so that neither can starve the other.
    has_just_read: bool,
}

impl Persistence {
    pub(super) fn read(&mut self, character: CharacterId) {
        self.unread.insert(character);
    }

    pub(super) fn skip(&mut self, character: CharacterId) {
        self.unread.remove(&character);
    }

    fn next_read(&mut self, now: Duration) -> Option<StoreJob> {
        (!self.unread.is_empty() && self.read_after <= now).then(|| {
            StoreJob::Read(std::iter::from_fn(|| self.unread.pop_first()).take(BATCH).collect())
        })
    }
}

impl SocialState {
    pub(super) fn queue_write(
        &mut self,
        asker: CharacterId,
        request: WriteRequest,
    ) -> SocialResult {
        if self.persistence.writes.len() >= WAITING_WRITES {
            return Err(SocialError::NotStored);
        }
        self.players[asker].writes.acquire(WRITES, self.now).map_err(SocialError::TooFast)?;
        self.persistence.writes.push_back((asker, request, self.now + WRITE_WAIT));
        Ok(())
    }

    pub(super) fn refuse_overdue_writes(&mut self) {
        while let Some((asker, ..)) =
            self.persistence.writes.pop_front_if(|(.., end)| *end <= self.now)
        {
            self.inform(asker, SocialError::NotStored);
        }
    }

    /// The next job. Its outcome must be handled before another is asked for.
    pub(in crate::social) fn poll_job(&mut self, now: Duration) -> Option<StoreJob> {
        self.advance(now);
        let job = match self.persistence.has_just_read {
            true => self.next_write().or_else(|| self.persistence.next_read(now)),
            false => self.persistence.next_read(now).or_else(|| self.next_write()),
        };
        self.persistence.has_just_read = matches!(job, Some(StoreJob::Read(_)));
        job
    }

    pub(in crate::social) fn handle_outcome(&mut self, outcome: StoreOutcome, now: Duration) {
        self.advance(now);
        match outcome {
            StoreOutcome::Read(characters, Some(StoreReading { mut profiles, guilds })) => {
                guilds.into_iter().for_each(|guild| self.note_guild(guild));
                for character in characters {
                    self.note_profile(character, profiles.remove(&character));
                }
            }
            StoreOutcome::Read(characters, None) => {
                self.persistence.read_after = now + READ_RETRY;
                characters.into_iter().for_each(|character| self.reread(character));
            }
            StoreOutcome::Wrote(asker, written) => self.note_written(asker, written),
        }
    }

    pub(super) fn reread(&mut self, character: CharacterId) {
        if self.players.is_present(character) {
            self.persistence.read(character);
        }
    }

    fn next_write(&mut self) -> Option<StoreJob> {
        while let Some((asker, request, _)) = self.persistence.writes.pop_front() {
            match self.validate(asker, request) {
                Ok(write) => return Some(StoreJob::Write(asker, write)),
                Err(error) => self.inform(asker, error),
            }
        }
        None
    }

    fn validate(&self, asker: CharacterId, request: WriteRequest) -> SocialResult<StoreWrite> {
        let player = self.players.get(asker).ok_or(SocialError::UnknownPlayer)?;
        match request {
            WriteRequest::Report(report) => Ok(StoreWrite::Report(report)),
            _ if !player.is_known => Err(SocialError::Unread),
            WriteRequest::Ignore(name) => match find_named(&player.ignored, &name) {
                Some((_, name)) => Err(SocialError::IgnoringAlready(name.clone())),
                None if Name::key_of(&name) == Name::key_of(&player.name) => {
                    Err(SocialError::Oneself)
                }
                None if player.ignored.len() >= MOST_IGNORED => {
                    Err(SocialError::IgnoringTooMany(MOST_IGNORED))
                }
                None => Ok(StoreWrite::Ignore(name)),
            },
            WriteRequest::Unignore(name) => match find_named(&player.ignored, &name) {
                Some((other, name)) => Ok(StoreWrite::Unignore(*other, name.clone())),
                None => Err(SocialError::NotIgnoring(quoted(&name))),
            },
            WriteRequest::Found(name) => self.validate_founding(asker, &name),
            WriteRequest::Join { guild, host } => self.validate_joining(asker, guild, host),
            WriteRequest::Leave => self.validate_leaving(asker),
            WriteRequest::Remove(name) => self.validate_removal(asker, &name),
        }
    }

    fn note_profile(&mut self, character: CharacterId, profile: Option<SocialProfile>) {
        let Some(player) = self.players.get_mut(character) else { return };
        let SocialProfile { mute, ignored, guild } = profile.unwrap_or_default();
        let earlier_guild = player.guild;
        let has_other_mute = player.mute != mute;
        let has_changed = player.guild != guild || player.ignored != ignored;
        player.is_known = true;
        player.mute = mute;
        player.ignored = ignored;
        player.guild = guild;
        self.revise_contact_rules(character);
        if has_changed {
            self.show_social(character);
            guild.into_iter().for_each(|guild| self.show_guild(guild));
        }
        // They were taken out of it by a write whose answer was lost.
        if let Some(earlier) = earlier_guild.filter(|earlier| guild != Some(*earlier)) {
            self.note_left(character, earlier, character);
            self.players[character].guild = guild;
        }
        match self.check_mute(character) {
            _ if !has_other_mute => {}
            Ok(()) => self.inform(character, "You are no longer muted."),
            Err(muted) => self.inform(character, muted),
        }
        // A moderator may have changed it again since this was read.
        if !self.persistence.unread.contains(&character) {
            self.stop_waiting(character);
        }
    }

    fn note_written(&mut self, asker: CharacterId, written: WriteResult) {
        match written {
            WriteResult::Ignored(other, name) => {
                self.inform(asker, format_args!("You are ignoring {name}."));
                let Some(player) = self.players.get_mut(asker) else { return };
                player.ignored.push((other, name));
                self.revise_contact_rules(asker);
                self.show_social(asker);
            }
            WriteResult::Unignored(other, name) => {
                self.inform(asker, format_args!("You are no longer ignoring {name}."));
                let Some(player) = self.players.get_mut(asker) else { return };
                player.ignored.retain(|(ignored, _)| *ignored != other);
                self.revise_contact_rules(asker);
                self.show_social(asker);
            }
            WriteResult::Reported(name) => {
                self.inform(asker, format_args!("The game masters have your report on {name}."));
            }
            WriteResult::Founded(guild, name) => self.note_founded(asker, guild, &name),
            WriteResult::Joined(guild) => self.note_joined(asker, guild),
            WriteResult::Left(guild, member) => self.note_left(asker, guild, member),
            WriteResult::Refused(error) => self.inform(asker, error),
            WriteResult::InDoubt(concerned) => {
                self.inform(asker, SocialError::NotStored);
                self.reread(asker);
                self.reread(concerned);
            }
        }
    }
}
