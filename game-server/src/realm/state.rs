//! What every part of a realm works on: its zones, its sessions and the tick's output.

use std::{sync::Arc, time::Duration};

use content::Pack;
use protocol::{
    CharacterId, Tick,
    calls::world::ServerMessage,
    play::Notice,
    script::{Creature, ScriptEvent},
};

use super::{
    character::ItemIds,
    parties::Parties,
    session::Session,
    sessions::Sessions,
    tick::{JournalHealth, TickOutput},
    zones::{Traveller, Zones},
};
use crate::sim::{mode::ModeFactory, script_events};

pub(super) struct RealmState {
    pub(super) pack: Arc<Pack>,
    pub(super) tick: Tick,
    /// Since the realm began. Unlike the tick's number, it never wraps.
    pub(super) game_time: Duration,
    pub(super) zones: Zones,
    pub(super) sessions: Sessions,
    pub(super) parties: Parties,
    pub(super) saving: JournalHealth,
    pub(super) item_ids: ItemIds,
    /// For loot. It is apart from the zones' own, so that a drop changes no monster's decision.
    pub(super) rng: fastrand::Rng,
    /// What this tick has given so far.
    pub(super) output: TickOutput,
}

impl RealmState {
    pub(super) fn new(pack: Arc<Pack>, modes: ModeFactory, seed: u64, tick: Tick) -> Self {
        Self {
            zones: Zones::new(pack.clone(), modes, seed),
            pack,
            tick,
            game_time: Duration::ZERO,
            sessions: Sessions::default(),
            parties: Parties::default(),
            saving: JournalHealth::Well,
            item_ids: ItemIds::new(seed),
            rng: fastrand::Rng::with_seed(seed),
            output: TickOutput::default(),
        }
    }

    /// To those of the characters that are here and have a connection.
    pub(super) fn send(&mut self, to: &[CharacterId], message: &ServerMessage) {
        let seats = to.iter().filter_map(|character| self.sessions.get(*character)?.seat);
        self.output.messages.extend(seats.map(|seat| (seat, message.clone())));
    }

    /// Shows scripts something that a player did.
    pub(super) fn emit(&mut self, player: CharacterId, make: impl FnOnce(Creature) -> ScriptEvent) {
        let Some(&Session { zone, entity, .. }) = self.sessions.get(player) else { return };
        let creature = script_events::creature(&self.zones[zone].world, zone, entity);
        self.output.script_events.extend(creature.map(make));
    }

    /// Tells a player why, if `outcome` is a refusal.
    pub(super) fn refuse(&mut self, character: CharacterId, outcome: Result<(), Notice>) {
        if let (Err(notice), Some(session)) = (outcome, self.sessions.touch(character)) {
            session.notice = Some(notice);
        }
    }

    /// Whether two characters are this near in one instance, and neither is leaving it.
    pub(super) fn are_within(&self, one: CharacterId, other: CharacterId, metres: f32) -> bool {
        let staying = |character| self.sessions.get(character).filter(|it| !it.is_travelling);
        let (Some(one), Some(other)) = (staying(one), staying(other)) else { return false };
        let zone = &self.zones[one.zone];
        one.zone == other.zone && one.position(zone).distance(other.position(zone)) <= metres
    }

    pub(super) fn characters_where(&self, wanted: impl Fn(&Session) -> bool) -> Vec<CharacterId> {
        let sessions = self.sessions.iter().filter(|session| wanted(session));
        sessions.map(|session| session.character).collect()
    }

    /// The zone of that name, or the starting zone if the pack has lost it or nobody may be in it.
    pub(super) fn saved_zone(&self, name: Option<&str>) -> usize {
        name.and_then(|name| self.zones.public(name)).unwrap_or(self.pack.rules.start_zone.index())
    }

    pub(super) fn traveller(&self, character: CharacterId) -> Traveller {
        let others = self.parties.with(character).iter().filter(|member| **member != character);
        let at = |member| self.sessions.get(member).map(|session| session.zone);
        let companions = others.map(|member| (*member, at(*member))).collect();
        Traveller { character, party: self.parties.of(character), companions }
    }
}
