//! What a kill earns, and how a party shares it.

use content::{Loot, Task};
use protocol::{
    CharacterId,
    play::{Notice, Stack},
};
use store::Reason;

use super::{Realm, Saving};
use crate::{combat::Kills, players::Player};

/// Metres from the killer within which their party shares.
const SHARE_METRES: f32 = 40.0;

/// The percent more experience that a kill gives in all for each companion, so that company pays.
const COMPANION_PERCENT: u64 = 25;

impl Realm {
    pub(super) fn reward_kills(&mut self) {
        let mut kills = Vec::new();
        for (_, zone) in self.zones.iter_mut() {
            for kill in std::mem::take(&mut zone.world.resource_mut::<Kills>().0) {
                kills.extend(zone.world.get::<Player>(kill.killer).map(|by| (by.0, kill.monster)));
            }
        }
        for (killer, monster) in kills {
            match self.sessions.touch(killer) {
                Some(session) if self.saving == Saving::Full => {
                    session.notice = Some(Notice::NotSaving)
                }
                Some(session) if !session.is_travelling => {
                    session.estate.count_kill();
                    self.output.kills += 1;
                    monster.into_iter().for_each(|monster| self.share(killer, monster));
                }
                _ => {}
            }
        }
    }

    fn share(&mut self, killer: CharacterId, slain: u8) {
        let pack = self.pack.clone();
        let sharers = self.sharers(killer);
        let monster = &pack.monsters[slain];
        let count = sharers.len() as u64;
        let loot = monster.loot.as_ref().map(|loot| &pack.loot[loot]);
        let experience = u64::from(monster.experience) * (100 + COMPANION_PERCENT * (count - 1));
        let gold = loot.map_or(0, |loot| u64::from(self.dice.u32(loot.gold[0]..=loot.gold[1])));
        for (sharer, place) in sharers.iter().zip(0..) {
            let Some(session) = self.sessions.touch(*sharer) else { continue };
            session.estate.learn(experience.div_ceil(100 * count));
            session.estate.earn(gold / count + u64::from(place < gold % count), Reason::Loot);
            let is_it = |task: &Task| matches!(task, Task::Kill(kind) if kind.index() == usize::from(slain));
            session.estate.advance(&pack, is_it);
            if self.hooks.kills.contains(&slain) {
                self.cue(*sharer, |player| protocol::script::Cue::Kill { kind: slain, player });
            }
        }
        loot.into_iter().for_each(|loot| self.hand_out(loot, sharers.clone()));
    }

    /// Each sharer rolls for what their quests need. Everything else goes to them in turn.
    fn hand_out(&mut self, loot: &Loot, mut sharers: Vec<CharacterId>) {
        for drop in &loot.drops {
            let item = drop.item.index() as u16;
            if self.pack.items[item].bound {
                for sharer in &sharers {
                    let estate = self.sessions.get(*sharer).map(|session| &session.estate);
                    if estate.is_some_and(|estate| estate.needs(item, &self.pack))
                        && self.dice.f32() < drop.chance
                    {
                        self.hand(*sharer, item);
                    }
                }
            } else if self.dice.f32() < drop.chance
                && let Some(place) = sharers.iter().position(|sharer| self.hand(*sharer, item))
            {
                self.parties.served(sharers[place]);
                sharers[place..].rotate_left(1);
            }
        }
    }

    /// Says whether there was room.
    fn hand(&mut self, character: CharacterId, item: u16) -> bool {
        let Some(session) = self.sessions.get_mut(character) else { return false };
        let has_room = session.estate.has_room_for_loot(item, &self.pack);
        if has_room {
            session.estate.create(
                Stack { item, count: 1 },
                Reason::Loot,
                &self.pack,
                &mut self.mint,
            );
        } else {
            session.notice = Some(Notice::Overflowing);
        }
        has_room
    }

    /// The killer and those of their party who are near, the dead included.
    fn sharers(&self, killer: CharacterId) -> Vec<CharacterId> {
        let is_near = |member: &CharacterId| self.are_within(killer, *member, SHARE_METRES);
        match self.parties.with(killer) {
            [] => vec![killer],
            members => members.iter().copied().filter(is_near).collect(),
        }
    }

    /// Whether two characters are this near in one instance, and neither is leaving it.
    pub(super) fn are_within(&self, one: CharacterId, other: CharacterId, metres: f32) -> bool {
        let place = |character| {
            let session = self.sessions.get(character).filter(|session| !session.is_travelling)?;
            Some((session.zone, session.position(&self.zones[session.zone])))
        };
        place(one).zip(place(other)).is_some_and(|(a, b)| a.0 == b.0 && a.1.distance(b.1) <= metres)
    }
}
