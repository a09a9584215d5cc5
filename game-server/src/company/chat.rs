//! Who may speak, who hears it, and reports of what was said.

use std::{collections::BTreeMap, fmt::Display, sync::Arc, time::Duration};

use protocol::{
    CharacterId,
    limits::CHAT_CHARACTERS,
    play::{Channel, Line, inert_line},
};
use store::Report;

use super::{allowance::Pace, hall::Hall, records::Deed, refusal::Refusal};

pub(super) const SPEECH: Pace = Pace { burst: 8, interval: Duration::from_secs(1) };

/// A game master reads each one.
pub(super) const REPORTS: Pace = Pace { burst: 3, interval: Duration::from_secs(60) };

/// A player's lines that are kept for a report.
pub(super) const REPORTED_LINES: usize = 10;

pub(super) fn system_line(text: impl Display) -> Arc<Line> {
    // There is room for a sentence around a game master's longest reason.
    let text = inert_line(&text.to_string(), 2 * CHAT_CHARACTERS);
    Arc::new(Line { channel: Channel::System, from: None, to: None, text })
}

impl Hall {
    /// `audience` is who is in earshot, for the channels that go by place.
    pub(super) fn say(
        &mut self,
        speaker: CharacterId,
        channel: Channel,
        text: &str,
        audience: &[CharacterId],
    ) -> Result<(), Refusal> {
        self.check_mute(speaker)?;
        let person = &self.people[speaker];
        let listeners = match channel {
            Channel::Nearby | Channel::Zone => audience.to_vec(),
            Channel::Party if person.party.is_none() => return Err(Refusal::NoParty),
            Channel::Party => self.parties.members(person.party).to_vec(),
            Channel::Guild => self.guild_members(person.known_guild()?.ok_or(Refusal::NoGuild)?),
            Channel::Whisper | Channel::System | Channel::Announcement => {
                return Err(Refusal::Channel);
            }
        };
        self.speak(speaker, (channel, None), text, listeners)
    }

    pub(super) fn whisper(
        &mut self,
        speaker: CharacterId,
        to: &str,
        text: &str,
    ) -> Result<(), Refusal> {
        let listener = self.approach(speaker, to)?;
        let to = Some(self.people[listener].name.clone());
        self.speak(speaker, (Channel::Whisper, to), text, vec![speaker, listener])
    }

    fn speak(
        &mut self,
        speaker: CharacterId,
        (channel, to): (Channel, Option<String>),
        text: &str,
        listeners: Vec<CharacterId>,
    ) -> Result<(), Refusal> {
        let person = &mut self.people[speaker];
        let text = inert_line(text, CHAT_CHARACTERS);
        if text.is_empty() {
            return Err(Refusal::Empty);
        }
        person.speech.spend(SPEECH, self.now)?;
        let line = Arc::new(Line { channel, from: Some(person.name.clone()), to, text });
        if person.said.len() == REPORTED_LINES {
            person.said.pop_front();
        }
        person.said.push_back(line.clone());
        self.deliver(&line, Some(speaker), listeners);
        Ok(())
    }

    /// The lines are taken now, so that the subject cannot talk them away while the report waits.
    pub(super) fn report(
        &mut self,
        reporter: CharacterId,
        subject: String,
        reason: &str,
    ) -> Result<(), Refusal> {
        let known = self.people.named(&subject);
        if known == Some(reporter) {
            return Err(Refusal::Oneself);
        }
        self.people[reporter].reports.spend(REPORTS, self.now)?;
        let name = &self.people[reporter].name;
        // What was whispered to others is not the reporter's to pass on.
        let lines = known
            .iter()
            .flat_map(|subject| &self.people[*subject].said)
            .filter(|line| line.to.as_ref().is_none_or(|to| to == name))
            .map(|line| {
                format!("[{}] {}", format!("{:?}", line.channel).to_lowercase(), line.text)
            });
        let report = Report {
            time: self.now.as_secs(),
            reporter: name.clone(),
            subject,
            reason: inert_line(reason, CHAT_CHARACTERS),
            lines: lines.collect(),
        };
        self.record(reporter, Deed::Report(report))
    }

    /// Gives one player a line from the game itself.
    pub(super) fn inform(&mut self, character: CharacterId, text: impl Display) {
        self.inform_all(vec![character], text);
    }

    pub(super) fn inform_all(&mut self, characters: Vec<CharacterId>, text: impl Display) {
        self.deliver(&system_line(text), None, characters);
    }

    /// To those of `listeners` who are playing, and do not ignore the speaker.
    fn deliver(
        &mut self,
        line: &Arc<Line>,
        speaker: Option<CharacterId>,
        listeners: Vec<CharacterId>,
    ) {
        let mut by_world = BTreeMap::<_, Vec<_>>::new();
        for listener in listeners {
            if let Some(person) = self.people.get(listener)
                && let Some(world) = person.world
                && speaker.is_none_or(|speaker| {
                    self.contact(speaker).is_heard_by(self.contact(listener)).is_ok()
                })
            {
                by_world.entry(world).or_default().push(listener);
            }
        }
        by_world.into_iter().for_each(|(world, to)| self.post.send_line(world, to, line));
    }
}
