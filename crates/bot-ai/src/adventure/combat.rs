//! Whom an adventurer fights, and when it rests.

use content::{Monster, ZoneLocation};
use protocol::{
    EntityId,
    frame::{Conditions, EntityKind},
};
use replica::Entity;

use super::party::companions;
use crate::senses::Senses;

/// Metres within which a bot helps a companion, and within which it looks for its prey.
const HELP_METRES: f32 = 25.0;
const HUNT_METRES: f32 = 35.0;

/// Metres beyond its camp's edge at which a monster still counts as of that camp.
const CAMP_MARGIN_METRES: f32 = 15.0;

/// Ticks without hurting a foe any further, after which it is left alone for as long again.
const GIVE_UP_TICKS: u32 = 700;

/// Ticks of unbroken fighting, after which a camp is taken to come back as fast as it is killed.
const ENDLESS_TICKS: u32 = 1000;

/// Ticks without a threat that do not break a fight.
const LULL_TICKS: u32 = 100;

/// Health, in 255ths, below which a party rests, and at which it goes on.
const REST_BELOW: u8 = 160;
const REST_UNTIL: u8 = 235;

/// A monster in view, and its definition in the pack.
type Foe<'a> = (&'a Entity, &'a Monster);

#[derive(Clone, Copy)]
struct Engagement {
    foe: EntityId,
    /// The least health that it has had, and the age at which it fell to that.
    least_health: u8,
    since: u32,
}

#[derive(Default)]
pub(super) struct Combat {
    engagement: Option<Engagement>,
    /// A foe that could not be reached, and until what age.
    ignored: Option<(EntityId, u32)>,
    is_resting: bool,
    /// The ages at which the last unbroken fight began, and last had a threat.
    fight: std::ops::Range<u32>,
}

impl Combat {
    /// The monster to deal with first of those that fight the party, or are about to.
    pub(super) fn threat<'a>(&self, senses: Senses<'a>) -> Option<&'a Entity> {
        let avatar = senses.avatar;
        let here = senses.here();
        let party: Vec<_> = companions(senses, HELP_METRES).collect();
        let is_ours =
            |id: EntityId| id == avatar.attached.entity || party.iter().any(|one| one.id == id);
        let is_exposed = avatar.hud().in_combat || !avatar.layout.is_safe(here);
        let threats = self.monsters(senses, HELP_METRES).filter(|(entity, monster)| {
            let is_engaged = entity.target.is_some_and(is_ours)
                || party.iter().any(|one| one.target == Some(entity.id));
            (is_engaged && entity.status.conditions.has(Conditions::IN_COMBAT))
                || (is_exposed
                    && here.distance(entity.position()) <= monster.notices
                    && avatar.sees(entity))
        });
        best_target(threats, senses)
    }

    /// Notes this tick's threat, and says whether to fight it on the move, since standing never ends.
    pub(super) fn is_endless(&mut self, threat: Option<&Entity>, senses: Senses) -> bool {
        let common =
            threat.and_then(|threat| monster_of(threat, senses)).filter(|monster| !monster.boss);
        if common.is_some() {
            let is_new = senses.age - self.fight.end > LULL_TICKS;
            self.fight = if is_new { senses.age } else { self.fight.start }..senses.age;
        }
        common.is_some() && self.fight.len() > ENDLESS_TICKS as usize
    }

    /// The best of the monsters of these `kinds` at a site in this zone.
    pub(super) fn prey<'a>(
        &self,
        kinds: &[u8],
        site: ZoneLocation,
        senses: Senses<'a>,
    ) -> Option<&'a Entity> {
        let prey = self.monsters(senses, HUNT_METRES).filter(|(entity, _)| {
            matches!(entity.appearance.kind, EntityKind::Monster { monster } if kinds.contains(&monster))
                && site.at.distance(entity.position()) <= site.radius + CAMP_MARGIN_METRES
        });
        best_target(prey, senses)
    }

    /// Notes whom the bot fights in this tick.
    pub(super) fn engage(&mut self, foe: Option<&Entity>, age: u32) {
        self.engagement = foe.map(|foe| match self.engagement {
            Some(known) if known.foe == foe.id && known.least_health <= foe.status.health => known,
            _ => Engagement { foe: foe.id, least_health: foe.status.health, since: age },
        });
        if let Some(stalled) = self.engagement.take_if(|it| age - it.since > GIVE_UP_TICKS) {
            self.ignored = Some((stalled.foe, age + GIVE_UP_TICKS));
        }
    }

    /// Whether someone in the party should get their health back before it goes on.
    pub(super) fn rests(&mut self, senses: Senses) -> bool {
        let own = senses.zone.get(senses.avatar.attached.entity);
        let party = companions(senses, HELP_METRES).chain(own);
        let weakest = party.map(|one| one.status.health).min().unwrap_or(u8::MAX);
        self.is_resting = senses.avatar.layout.pack().rules.regeneration > 0.0
            && weakest < if self.is_resting { REST_UNTIL } else { REST_BELOW };
        self.is_resting
    }

    fn monsters<'a>(&self, senses: Senses<'a>, metres: f32) -> impl Iterator<Item = Foe<'a>> {
        let ignored = self.ignored.filter(|(_, until)| senses.age < *until).map(|(id, _)| id);
        let foes = senses.zone.near(senses.here(), metres).filter(move |entity| {
            entity.is_alive() && senses.avatar.is_foe(entity) && Some(entity.id) != ignored
        });
        foes.filter_map(move |entity| Some((entity, monster_of(entity, senses)?)))
    }
}

pub(super) fn monster_of<'a>(entity: &Entity, senses: Senses<'a>) -> Option<&'a Monster> {
    let EntityKind::Monster { monster } = entity.appearance.kind else { return None };
    Some(&senses.avatar.layout.pack().monsters[monster])
}

/// The near before the far, the wounded before the whole, and a boss's helpers before the boss.
fn best_target<'a>(foes: impl Iterator<Item = Foe<'a>>, senses: Senses) -> Option<&'a Entity> {
    let rank = |(entity, monster): &Foe| {
        senses.metres_to(entity.position())
            + f32::from(entity.status.health) / 32.0
            + if monster.boss { 15.0 } else { 0.0 }
    };
    foes.min_by(|a, b| rank(a).total_cmp(&rank(b))).map(|(entity, _)| entity)
}
