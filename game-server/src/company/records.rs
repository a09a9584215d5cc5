//! What must be read from the database or written to it, and what follows when that is done.
//!
//! There is one job at a time, and a deed is judged only when its turn comes. So nothing that was
//! read can undo a later change, and two deeds cannot both take a guild's last place.

use std::{
    collections::{BTreeSet, VecDeque},
    time::Duration,
};

use protocol::{CharacterId, play::Name};
use store::{GuildId, Report, Standing};

use super::{
    allowance::Pace,
    clerk::{Entry, Job, Outcome, Reading, Written},
    hall::Hall,
    people::find_named,
    refusal::{Refusal, quoted},
};

/// Each deed costs a commit.
const DEEDS: Pace = Pace { burst: 20, interval: Duration::from_secs(2) };

/// Deeds that may wait for the database, and for how long. Any other is refused.
pub(super) const WAITING_DEEDS: usize = 256;
pub(super) const DEED_WAIT: Duration = Duration::from_secs(10);

/// Standings that are read at once.
pub(super) const BATCH: usize = 500;

/// The pause before a reading that failed is tried again.
const READING_PAUSE: Duration = Duration::from_secs(1);

/// Players whom one can ignore. The list is searched for each line that they would hear.
const MOST_IGNORED: usize = 100;

/// A request that counts only once it is stored. Names are as the player typed them.
pub(super) enum Deed {
    Ignore(String),
    Unignore(String),
    Report(Report),
    Found(String),
    Join { guild: GuildId, host: CharacterId },
    Leave,
    Remove(String),
}

#[derive(Default)]
pub(super) struct Records {
    /// Those who are playing, and whose standing is yet to be asked for.
    unread: BTreeSet<CharacterId>,
    read_after: Duration,
    /// Each with its asker and when it is given up, the oldest first.
    deeds: VecDeque<(CharacterId, Deed, Duration)>,
    /// Readings and deeds take turns, so that neither can starve the other.
    has_just_read: bool,
}

impl Records {
    pub(super) fn read(&mut self, character: CharacterId) {
        self.unread.insert(character);
    }

    pub(super) fn skip(&mut self, character: CharacterId) {
        self.unread.remove(&character);
    }

    fn next_reading(&mut self, now: Duration) -> Option<Job> {
        (!self.unread.is_empty() && self.read_after <= now).then(|| {
            Job::Read(std::iter::from_fn(|| self.unread.pop_first()).take(BATCH).collect())
        })
    }
}

impl Hall {
    pub(super) fn record(&mut self, asker: CharacterId, deed: Deed) -> Result<(), Refusal> {
        if self.records.deeds.len() >= WAITING_DEEDS {
            return Err(Refusal::NotStored);
        }
        self.people[asker].deeds.spend(DEEDS, self.now)?;
        self.records.deeds.push_back((asker, deed, self.now + DEED_WAIT));
        Ok(())
    }

    pub(super) fn refuse_overdue_deeds(&mut self) {
        while let Some((asker, ..)) = self.records.deeds.pop_front_if(|(.., end)| *end <= self.now)
        {
            self.inform(asker, Refusal::NotStored);
        }
    }

    /// The next job. Its outcome must be handled before another is asked for.
    pub(super) fn poll_job(&mut self, now: Duration) -> Option<Job> {
        self.advance(now);
        let job = match self.records.has_just_read {
            true => self.next_writing().or_else(|| self.records.next_reading(now)),
            false => self.records.next_reading(now).or_else(|| self.next_writing()),
        };
        self.records.has_just_read = matches!(job, Some(Job::Read(_)));
        job
    }

    pub(super) fn handle_outcome(&mut self, outcome: Outcome, now: Duration) {
        self.advance(now);
        match outcome {
            Outcome::Read(characters, Some(Reading { mut standings, guilds })) => {
                guilds.into_iter().for_each(|guild| self.note_guild(guild));
                for character in characters {
                    self.note_standing(character, standings.remove(&character));
                }
            }
            Outcome::Read(characters, None) => {
                self.records.read_after = now + READING_PAUSE;
                characters.into_iter().for_each(|character| self.reread(character));
            }
            Outcome::Wrote(asker, written) => self.note_written(asker, written),
        }
    }

    pub(super) fn reread(&mut self, character: CharacterId) {
        if self.people.is_present(character) {
            self.records.read(character);
        }
    }

    fn next_writing(&mut self) -> Option<Job> {
        while let Some((asker, deed, _)) = self.records.deeds.pop_front() {
            match self.judge(asker, deed) {
                Ok(entry) => return Some(Job::Write(asker, entry)),
                Err(refusal) => self.inform(asker, refusal),
            }
        }
        None
    }

    fn judge(&self, asker: CharacterId, deed: Deed) -> Result<Entry, Refusal> {
        let person = self.people.get(asker).ok_or(Refusal::Stranger)?;
        match deed {
            Deed::Report(report) => Ok(Entry::Report(report)),
            _ if !person.is_known => Err(Refusal::Unread),
            Deed::Ignore(name) => match find_named(&person.ignored, &name) {
                Some((_, name)) => Err(Refusal::IgnoringAlready(name.clone())),
                None if Name::key_of(&name) == Name::key_of(&person.name) => Err(Refusal::Oneself),
                None if person.ignored.len() >= MOST_IGNORED => {
                    Err(Refusal::IgnoringTooMany(MOST_IGNORED))
                }
                None => Ok(Entry::Ignore(name)),
            },
            Deed::Unignore(name) => match find_named(&person.ignored, &name) {
                Some((other, name)) => Ok(Entry::Unignore(*other, name.clone())),
                None => Err(Refusal::NotIgnoring(quoted(&name))),
            },
            Deed::Found(name) => self.judge_founding(asker, &name),
            Deed::Join { guild, host } => self.judge_joining(asker, guild, host),
            Deed::Leave => self.judge_leaving(asker),
            Deed::Remove(name) => self.judge_removal(asker, &name),
        }
    }

    fn note_standing(&mut self, character: CharacterId, standing: Option<Standing>) {
        let Some(person) = self.people.get_mut(character) else { return };
        let Standing { mute, ignored, guild } = standing.unwrap_or_default();
        let earlier_guild = person.guild;
        let has_other_mute = person.mute != mute;
        let has_changed = person.guild != guild || person.ignored != ignored;
        person.is_known = true;
        person.mute = mute;
        person.ignored = ignored;
        person.guild = guild;
        self.revise_contact_rules(character);
        if has_changed {
            self.show_company(character);
            guild.into_iter().for_each(|guild| self.show_guild(guild));
        }
        // They were taken out of it by a write whose answer was lost.
        if let Some(earlier) = earlier_guild.filter(|earlier| guild != Some(*earlier)) {
            self.note_parted(character, earlier, character);
            self.people[character].guild = guild;
        }
        match self.check_mute(character) {
            _ if !has_other_mute => {}
            Ok(()) => self.inform(character, "You are no longer muted."),
            Err(muted) => self.inform(character, muted),
        }
        // A game master may have changed it again since this was read.
        if !self.records.unread.contains(&character) {
            self.stop_waiting(character);
        }
    }

    fn note_written(&mut self, asker: CharacterId, written: Written) {
        match written {
            Written::Ignored(other, name) => {
                self.inform(asker, format_args!("You are ignoring {name}."));
                let Some(person) = self.people.get_mut(asker) else { return };
                person.ignored.push((other, name));
                self.revise_contact_rules(asker);
                self.show_company(asker);
            }
            Written::Unignored(other, name) => {
                self.inform(asker, format_args!("You are no longer ignoring {name}."));
                let Some(person) = self.people.get_mut(asker) else { return };
                person.ignored.retain(|(ignored, _)| *ignored != other);
                self.revise_contact_rules(asker);
                self.show_company(asker);
            }
            Written::Reported(name) => {
                self.inform(asker, format_args!("The game masters have your report on {name}."));
            }
            Written::Founded(guild, name) => self.note_founded(asker, guild, &name),
            Written::Joined(guild) => self.note_joined(asker, guild),
            Written::Parted(guild, member) => self.note_parted(asker, guild, member),
            Written::Refused(refusal) => self.inform(asker, refusal),
            Written::InDoubt(concerned) => {
                self.inform(asker, Refusal::NotStored);
                self.reread(asker);
                self.reread(concerned);
            }
        }
    }
}
