//! Who may speak, who hears it, and reports of what was said.

use std::{collections::BTreeMap, fmt::Display, sync::Arc, time::Duration};

use protocol::{
    CharacterId, Quota,
    limits::CHAT_CHARACTERS,
    play::{ChatChannel, ChatMessage, sanitize_line},
};
use store::PlayerReport;

use super::SocialState;
use crate::social::{
    error::{SocialError, SocialResult},
    storage::WriteRequest,
};

pub(super) const SPEECH: Quota = Quota { burst: 8, interval: Duration::from_secs(1) };

/// A moderator reads each one.
pub(super) const REPORTS: Quota = Quota { burst: 3, interval: Duration::from_secs(60) };

/// A player's messages that are kept for a report.
pub(super) const REPORTED_LINES: usize = 10;

pub(super) fn system_message(text: impl Display) -> Arc<ChatMessage> {
    // There is room for a sentence around a moderator's longest reason.
    let text = sanitize_line(&text.to_string(), 2 * CHAT_CHARACTERS);
    Arc::new(ChatMessage { channel: ChatChannel::System, from: None, to: None, text })
}

impl SocialState {
    /// `audience` is who is near enough, for the channels that go by position.
    pub(super) fn say(
        &mut self,
        speaker: CharacterId,
        channel: ChatChannel,
        text: &str,
        audience: &[CharacterId],
    ) -> SocialResult {
        self.check_mute(speaker)?;
        let player = &self.players[speaker];
        let listeners = match channel {
            ChatChannel::Nearby | ChatChannel::Zone => audience.to_vec(),
            ChatChannel::Party if player.party.is_none() => return Err(SocialError::NoParty),
            ChatChannel::Party => self.parties.members(player.party).to_vec(),
            ChatChannel::Guild => {
                self.guild_members(player.known_guild()?.ok_or(SocialError::NoGuild)?)
            }
            ChatChannel::Whisper | ChatChannel::System | ChatChannel::Announcement => {
                return Err(SocialError::Channel);
            }
        };
        self.speak(speaker, channel, None, text, listeners)
    }

    pub(super) fn whisper(&mut self, speaker: CharacterId, to: &str, text: &str) -> SocialResult {
        let listener = self.find_contactable(speaker, to)?;
        let to = Some(self.players[listener].name.clone());
        self.speak(speaker, ChatChannel::Whisper, to, text, vec![speaker, listener])
    }

    fn speak(
        &mut self,
        speaker: CharacterId,
        channel: ChatChannel,
        to: Option<String>,
        text: &str,
        listeners: Vec<CharacterId>,
    ) -> SocialResult {
        let player = &mut self.players[speaker];
        let text = sanitize_line(text, CHAT_CHARACTERS);
        if text.is_empty() {
            return Err(SocialError::Empty);
        }
        player.speech.acquire(SPEECH, self.now).map_err(SocialError::TooFast)?;
        let message = Arc::new(ChatMessage { channel, from: Some(player.name.clone()), to, text });
        if player.said.len() == REPORTED_LINES {
            player.said.pop_front();
        }
        player.said.push_back(message.clone());
        self.deliver(message, Some(speaker), listeners);
        Ok(())
    }

    /// The messages are taken now, so that the subject cannot talk them away while the report waits.
    pub(super) fn report(
        &mut self,
        reporter: CharacterId,
        subject: String,
        reason: &str,
    ) -> SocialResult {
        let known = self.players.named(&subject);
        if known == Some(reporter) {
            return Err(SocialError::Oneself);
        }
        self.players[reporter].reports.acquire(REPORTS, self.now).map_err(SocialError::TooFast)?;
        let name = &self.players[reporter].name;
        // What was whispered to others is not the reporter's to pass on.
        let lines = known
            .iter()
            .flat_map(|subject| &self.players[*subject].said)
            .filter(|message| message.to.as_ref().is_none_or(|to| to == name))
            .map(|message| {
                format!("[{}] {}", format!("{:?}", message.channel).to_lowercase(), message.text)
            });
        let report = PlayerReport {
            time: self.now.as_secs(),
            reporter: name.clone(),
            subject,
            reason: sanitize_line(reason, CHAT_CHARACTERS),
            lines: lines.collect(),
        };
        self.queue_write(reporter, WriteRequest::Report(report))
    }

    /// Gives one player a message from the game itself.
    pub(super) fn inform(&mut self, character: CharacterId, text: impl Display) {
        self.inform_all(vec![character], text);
    }

    pub(super) fn inform_all(&mut self, characters: Vec<CharacterId>, text: impl Display) {
        self.deliver(system_message(text), None, characters);
    }

    /// To those of `listeners` who are playing, and do not ignore the speaker.
    fn deliver(
        &mut self,
        message: Arc<ChatMessage>,
        speaker: Option<CharacterId>,
        listeners: Vec<CharacterId>,
    ) {
        let mut by_world = BTreeMap::<_, Vec<_>>::new();
        for listener in listeners {
            if let Some(player) = self.players.get(listener)
                && let Some(world) = player.world
                && speaker.is_none_or(|speaker| {
                    self.contact(speaker).is_heard_by(self.contact(listener)).is_ok()
                })
            {
                by_world.entry(world).or_default().push(listener);
            }
        }
        for (world, to) in by_world {
            self.outbox.send_chat(world, to, message.clone());
        }
    }
}
