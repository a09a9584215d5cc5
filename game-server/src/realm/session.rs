//! One character's stay in the world.

use bevy_ecs::prelude::*;
use protocol::{
    CharacterId, SessionId, Tick, ZoneId,
    calls::world::{Attached, Command, Hud, Notice, SessionSummary},
    ticks_in,
};
use store::{Save, Whereabouts};

use super::{JournalEntry, SeatKey};
use crate::{
    characters::{Afflictions, Health, Skills},
    zone::{Body, Id, Zone},
};

pub(super) struct Session {
    pub(super) id: SessionId,
    pub(super) character: CharacterId,
    pub(super) name: String,
    pub(super) class: u8,
    pub(super) tester: bool,
    pub(super) zone: ZoneId,
    pub(super) entity: Entity,
    pub(super) seat: Option<SeatKey>,
    pub(super) epoch: u32,
    pub(super) saves: u32,
    /// Kills that the rules have granted. The HUD shows those that are stored.
    pub(super) kills: u64,
    pub(super) stored_kills: u64,
    pub(super) last_command: u32,
    pub(super) notice: Option<Notice>,
    pub(super) last_save: Option<(Whereabouts, u64)>,
}

impl Session {
    fn part<'a, C: Component>(&self, zone: &'a Zone) -> &'a C {
        zone.world.get(self.entity).expect("a session's character is whole while the session lasts")
    }

    /// The HUD as it stands. A notice is in one HUD only.
    pub(super) fn hud(&mut self, zone: &Zone, tick: Tick) -> Hud {
        let (health, afflictions) = (self.part::<Health>(zone), self.part::<Afflictions>(zone));
        let respawn =
            || ticks_in(zone.layout().pack().rules.respawn).saturating_sub(health.dead_ticks);
        Hud {
            tick,
            health: health.current,
            kills: self.stored_kills,
            cooldowns: self.part::<Skills>(zone).cooldowns,
            respawn: (!health.is_alive()).then(respawn),
            in_combat: health.in_combat(),
            slowed: afflictions.slow_ticks > 0,
            stunned: afflictions.stun_ticks > 0,
            confirmed: self.last_command,
            notice: self.notice.take(),
        }
    }

    pub(super) fn attached(&mut self, zone: &Zone, tick: Tick) -> Attached {
        Attached {
            session: self.id,
            character: self.character,
            name: self.name.clone(),
            class: self.class,
            zone: self.zone,
            spec: zone.layout().spec().clone(),
            entity: self.part::<Id>(zone).0,
            position: self.part::<Body>(zone).position,
            hud: self.hud(zone, tick),
        }
    }

    pub(super) fn summary(&self, zone: &Zone) -> SessionSummary {
        let (name, position) = (self.name.clone(), self.part::<Body>(zone).position);
        SessionSummary {
            session: self.id,
            name,
            zone: zone.layout().spec().name.clone(),
            position,
            node: None,
        }
    }

    /// A save, unless nothing has changed since the last.
    pub(super) fn save(&mut self, zone: &Zone) -> Option<JournalEntry> {
        let (position, health) =
            (self.part::<Body>(zone).position, self.part::<Health>(zone).current);
        let state =
            (Whereabouts { zone: zone.layout().spec().name.clone(), position, health }, self.kills);
        if self.last_save.replace(state.clone()).as_ref() == Some(&state) {
            return None;
        }
        self.saves += 1;
        let (character, epoch) = (self.character, self.epoch);
        Some(JournalEntry::Save(Save {
            character,
            epoch,
            sequence: self.saves,
            whereabouts: state.0,
            kills: state.1,
        }))
    }

    pub(super) fn obey(&mut self, id: u32, command: Command, zone: &mut Zone) {
        if id <= self.last_command {
            return;
        }
        self.last_command = id;
        match command {
            Command::Recall if self.part::<Health>(zone).in_combat() => {
                self.notice = Some(Notice::InCombat)
            }
            Command::Recall => {
                let body = Body { position: zone.arrival(), ..*self.part(zone) };
                zone.world.entity_mut(self.entity).insert(body);
            }
        }
    }
}
