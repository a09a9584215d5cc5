//! Gathering a party, and keeping it together.
//!
//! No player is told how far a companion's quests have come, so each bot says its next step in the
//! party's chat, and all take the step of whoever is furthest behind.

use std::collections::BTreeMap;

use protocol::{
    limits::VIEW_METRES,
    play::{ChatChannel, ChatMessage, Command, SocialRequest},
};
use replica::Entity;

use super::quests::QuestStep;
use crate::senses::Senses;

/// Bots in a party. The first of each so many invites the others.
const SIZE: usize = 3;

/// Ticks for which a bot waits for a party: briefly if nobody is about, and at the longest.
const SHORTEST_WAIT_TICKS: u32 = 100;
const LONGEST_WAIT_TICKS: u32 = 500;

/// Ticks between two requests, which keeps a bot within the limit on chat.
const REQUEST_TICKS: u32 = 50;

/// Ticks after which a step is said again, and after which a silent companion is taken to have left.
const REPEAT_TICKS: u32 = 500;
const SILENCE_TICKS: u32 = REPEAT_TICKS * 4;

#[derive(Default)]
pub(super) struct Party {
    leads: bool,
    has_set_out: bool,
    invitations: usize,
    next_request: u32,
    /// The step that was last said, and at what age.
    announced: Option<(QuestStep, u32)>,
    /// The same for each companion, by name.
    companion_steps: BTreeMap<String, (QuestStep, u32)>,
}

impl Party {
    pub(super) fn new(number: u64) -> Self {
        Self { leads: number.is_multiple_of(SIZE as u64), ..Self::default() }
    }

    pub(super) fn handle_chat(&mut self, message: &ChatMessage, senses: Senses) {
        if message.channel == ChatChannel::Party
            && let Some(from) = &message.from
            && *from != senses.avatar.attached.name
            && let Some(step) = QuestStep::read(&message.text, senses.avatar.layout.pack())
        {
            self.companion_steps.insert(from.clone(), (step, senses.age));
        }
    }

    /// The step that the party takes, or `None` while it is still gathering.
    pub(super) fn step(&mut self, own: QuestStep, senses: Senses) -> Option<QuestStep> {
        self.companion_steps.retain(|_, (_, at)| senses.age - *at < SILENCE_TICKS);
        self.has_set_out = self.has_set_out
            || companions(senses, VIEW_METRES).count() + 1 >= SIZE
            || senses.age > LONGEST_WAIT_TICKS
            || (senses.age > SHORTEST_WAIT_TICKS && ungrouped(senses).next().is_none());
        self.has_set_out
            .then(|| self.companion_steps.values().map(|(step, _)| *step).fold(own, QuestStep::min))
    }

    /// Whether all companions are alive and within `metres`.
    pub(super) fn is_within(&self, metres: f32, senses: Senses) -> bool {
        companions(senses, metres).count() >= self.companion_steps.len()
    }

    pub(super) fn command(&mut self, own: QuestStep, senses: Senses) -> Option<Command> {
        if senses.age < self.next_request {
            return None;
        }
        let request = self.request(own, senses)?;
        self.next_request = senses.age + REQUEST_TICKS;
        Some(Command::Social(request))
    }

    fn request(&mut self, own: QuestStep, senses: Senses) -> Option<SocialRequest> {
        let avatar = senses.avatar;
        let is_alone = senses.avatar.hud().party.is_none();
        if let Some(invitation) = &avatar.social.invitation {
            let accept = is_alone && !self.leads && invitation.guild.is_none();
            return Some(SocialRequest::Answer { accept });
        }
        if !self.has_set_out {
            let ungrouped: Vec<_> = ungrouped(senses).filter(|_| self.leads).collect();
            let guest = ungrouped.get(self.invitations.checked_rem(ungrouped.len())?)?;
            self.invitations += 1;
            let name = guest.appearance.name.as_deref()?.to_owned();
            return Some(SocialRequest::InviteToParty { name });
        }
        let is_known = |(step, at): (QuestStep, u32)| step == own && senses.age - at < REPEAT_TICKS;
        if is_alone || self.announced.is_some_and(is_known) {
            return None;
        }
        self.announced = Some((own, senses.age));
        let text = own.write(avatar.layout.pack());
        Some(SocialRequest::Say { channel: ChatChannel::Party, text })
    }
}

/// The living members of the bot's party within `metres`, itself apart.
pub(super) fn companions(senses: Senses<'_>, metres: f32) -> impl Iterator<Item = &Entity> {
    let party = senses.avatar.hud().party;
    senses.players(metres).filter(move |player| party.is_some() && player.appearance.party == party)
}

/// The players in view who have no party.
fn ungrouped(senses: Senses<'_>) -> impl Iterator<Item = &Entity> {
    senses.players(VIEW_METRES).filter(|player| player.appearance.party.is_none())
}
