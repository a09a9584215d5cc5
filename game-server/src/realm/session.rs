//! One character's session in the world: what its player is shown, and what is saved.

use std::{collections::VecDeque, sync::Arc};

use bevy_ecs::prelude::*;
use content::QuestTask;
use glam::Vec3;
use navigation::Walker;
use protocol::{
    CharacterId, PartyId, RateLimiter, SessionId, Tick, WalkerState, ZoneId,
    calls::{
        social::SocialEvent,
        world::{Attached, Hud, ServerMessage, SessionSummary},
    },
    limits::TALK_METRES,
    play::{ContactRules, Notice, Sheet, Stack},
    ticks_in,
};
use store::{AvatarState, CharacterSave, LedgerReason};

use super::character::CharacterState;
use crate::sim::{
    characters::{Health, Skills, StatusEffects},
    components::{Footing, Transform},
    entity_ids::NetId,
    players::{self, Loadout, SeatKey},
    zone::Zone,
};

/// A page offers an NPC by where its player is predicted to be, which may be a step ahead.
const TALK_MARGIN_METRES: f32 = 1.0;

pub(super) struct Session {
    pub(super) id: SessionId,
    pub(super) character: CharacterId,
    pub(super) name: String,
    pub(super) class: u8,
    pub(super) tester: bool,
    pub(super) zone: ZoneId,
    pub(super) entity: Entity,
    pub(super) seat: Option<SeatKey>,
    pub(super) last_command: u32,
    pub(super) commands: RateLimiter,
    pub(super) notice: Option<Notice>,
    /// The character as the rules have it. Its player is shown `stored`.
    pub(super) state: CharacterState,
    /// What its entity was last made to match.
    pub(super) loadout: Loadout,
    pub(super) potion_ready: Tick,
    pub(super) contact: ContactRules,

    /// Its last save names another zone, and it is being claimed anew. It can change no more.
    pub(super) is_travelling: bool,
    /// It is another world's now, or is about to be, and is saved no more.
    pub(super) is_fenced: bool,
    /// The fencing token of its claim: the database refuses saves from an earlier epoch.
    pub(super) epoch: u32,
    /// Saves in this epoch so far, which numbers the next.
    pub(super) saves: u32,
    pub(super) last_saved: Option<AvatarState>,
    pub(super) stored: Arc<Sheet>,
    /// The sheets of the saves that are in the journal, the oldest first.
    pub(super) uncommitted: VecDeque<Arc<Sheet>>,
}

impl Session {
    pub(super) fn component<'a, C: Component>(&self, zone: &'a Zone) -> &'a C {
        zone.world.get(self.entity).expect("a session's character is whole while the session lasts")
    }

    pub(super) fn position(&self, zone: &Zone) -> Vec3 {
        self.component::<Transform>(zone).position
    }

    pub(super) fn put_at(&self, zone: &mut Zone, footing: Walker) {
        let transform = Transform { position: footing.position(), ..*self.component(zone) };
        zone.world.entity_mut(self.entity).insert((transform, Footing(footing)));
    }

    pub(super) fn potion_ticks(&self, tick: Tick) -> u16 {
        self.potion_ready.since(tick).try_into().unwrap_or(0)
    }

    /// The HUD as it stands. A notice is in one HUD only.
    pub(super) fn hud(&mut self, zone: &Zone, tick: Tick) -> Hud {
        let health = self.component::<Health>(zone);
        let status_effects = self.component::<StatusEffects>(zone);
        let respawn =
            || ticks_in(zone.layout().pack().rules.respawn).saturating_sub(health.dead_ticks);
        Hud {
            tick,
            health: health.current,
            max_health: health.max,
            skills: self.loadout.skills,
            potion: self.potion_ticks(tick),
            party: self.loadout.party,
            saving: !self.uncommitted.is_empty() || !self.state.is_saved(),
            travelling: self.is_travelling,
            cooldowns: self.component::<Skills>(zone).cooldowns,
            respawn: (!health.is_alive()).then(respawn),
            in_combat: health.in_combat(),
            slowed: status_effects.slow_ticks > 0,
            stunned: status_effects.stun_ticks > 0,
            confirmed: self.last_command,
            notice: self.notice.take(),
        }
    }

    pub(super) fn seat_hud(&mut self, zone: &Zone, tick: Tick) -> Option<(SeatKey, Hud)> {
        Some((self.seat?, self.hud(zone, tick)))
    }

    pub(super) fn attached(&mut self, zone: &Zone, tick: Tick) -> Attached {
        Attached {
            session: self.id,
            character: self.character,
            name: self.name.clone(),
            class: self.class,
            zone: self.zone,
            spec: zone.layout().spec().clone(),
            entity: self.component::<NetId>(zone).0,
            walker: WalkerState {
                position: self.position(zone),
                ..self.component::<Footing>(zone).0.state()
            },
            hud: self.hud(zone, tick),
            sheet: self.stored.clone(),
        }
    }

    /// What tells the social module that this character is playing.
    pub(super) fn presence(&self) -> SocialEvent {
        SocialEvent::Present { character: self.character, name: self.name.clone() }
    }

    pub(super) fn summary(&self, zone: &Zone) -> SessionSummary {
        SessionSummary {
            session: self.id,
            name: self.name.clone(),
            zone: zone.layout().spec().name.clone(),
            position: self.position(zone),
            node: None,
        }
    }

    /// Gives its entity the numbers and the look that its level, gear and party call for.
    pub(super) fn apply_loadout(&mut self, zone: &mut Zone, party: Option<PartyId>) {
        let loadout = self.state.loadout(party);
        let before = std::mem::replace(&mut self.loadout, loadout);
        if loadout != before {
            let has_levelled = loadout.level > before.level;
            players::apply_loadout(&mut zone.world, self.entity, &loadout, has_levelled);
        }
    }

    pub(super) fn avatar_state(&self, zone: &Zone, tick: Tick) -> AvatarState {
        let cooldowns =
            self.component::<Skills>(zone).cooldowns.into_iter().chain([self.potion_ticks(tick)]);
        let is_cooling = cooldowns.clone().any(|ticks| ticks > 0);
        // Nobody comes back in mid-air.
        let flight = self.component::<Footing>(zone).0.state().flight;
        AvatarState {
            zone: zone.layout().spec().name.clone(),
            position: flight.map_or(self.position(zone), |flight| flight.takeoff).into(),
            health: self.component::<Health>(zone).current,
            cooldowns: if is_cooling { cooldowns.collect() } else { Vec::new() },
        }
    }

    /// A save, unless nothing has changed since the last, or no more are wanted.
    pub(super) fn save(&mut self, zone: &Zone, tick: Tick) -> Option<CharacterSave> {
        let avatar = self.avatar_state(zone, tick);
        let is_saved = self.state.is_saved() && self.last_saved.as_ref() == Some(&avatar);
        (!is_saved && !self.is_travelling && !self.is_fenced).then(|| self.save_at(avatar))
    }

    pub(super) fn save_at(&mut self, avatar: AvatarState) -> CharacterSave {
        self.saves += 1;
        self.last_saved = Some(avatar.clone());
        let unsaved = self.state.take_unsaved();
        if unsaved.is_some() {
            self.uncommitted.push_back(Arc::new(self.state.sheet((self.epoch, self.saves))));
        }
        let unsaved = unsaved.unwrap_or_default();
        CharacterSave {
            character: self.character,
            epoch: self.epoch,
            sequence: self.saves,
            avatar,
            totals: self.state.totals(),
            progress: unsaved.progress.then(|| self.state.progress()),
            changes: unsaved.changes,
        }
    }

    /// The newest sheet that the player may be shown, now that the saves up to `revision` are stored.
    pub(super) fn committed(&mut self, revision: (u32, u32)) -> Option<ServerMessage> {
        let stored = || self.uncommitted.pop_front_if(|sheet| sheet.revision <= revision);
        self.stored = std::iter::from_fn(stored).last()?;
        Some(ServerMessage::Sheet(self.stored.clone()))
    }

    /// Any dealing with an NPC counts as talking to them.
    pub(super) fn talk(&mut self, npc: u16, zone: &Zone) -> Result<(), Notice> {
        let position = self.position(zone);
        let mut posts = zone.layout().npcs.iter().filter(|post| post.npc == npc);
        if !posts.any(|post| post.at.distance(position) <= TALK_METRES + TALK_MARGIN_METRES) {
            return Err(Notice::OutOfRange);
        }
        let npc = usize::from(npc);
        self.state.advance(|task| matches!(task, QuestTask::Talk(who) if who.index() == npc));
        Ok(())
    }

    pub(super) fn drink(&mut self, item: u16, zone: &mut Zone, tick: Tick) -> Result<(), Notice> {
        let pack = zone.layout().pack().clone();
        let health = self.component::<Health>(zone);
        match pack.items[item].heals {
            0 => Err(Notice::Unsuitable),
            _ if self.potion_ticks(tick) > 0 => Err(Notice::PotionNotReady),
            _ if health.current == health.max => Err(Notice::NotHurt),
            heals => {
                self.state.use_up(Stack { item, count: 1 }, LedgerReason::Use)?;
                self.potion_ready = tick.plus(ticks_in(pack.rules.potion_cooldown).into());
                players::heal(&mut zone.world, self.entity, heals);
                Ok(())
            }
        }
    }
}
