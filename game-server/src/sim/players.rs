//! Characters that are controlled from outside.

use std::collections::VecDeque;

use bevy_ecs::prelude::*;
use content::Class;
use glam::Vec3;
use navigation::Walker;
use protocol::{
    CharacterId, Facing, LinkId, PartyId, Seat, ZoneId,
    frame::{Appearance, EntityKind, Side},
    input::Intent,
    limits::{PENDING_INPUTS, SKILL_SLOTS},
    play::{Attributes, Gear, Notice},
    ticks_in,
};
use serde::{Deserialize, Serialize};

use super::{
    characters::{CombatEvents, Control, Health, Refusal, Skills, Stats, StatusEffects},
    components::{Footing, LastPublished, Transform, Visual, ZoneContext, ZoneRng},
    entity_ids::{EntityIds, NetId},
};

/// Ticks between two saves of a character that has earned nothing: under four seconds.
const SAVE_TICKS: u32 = 128;

#[derive(Component)]
#[require(LastHud)]
pub(crate) struct Player(pub(crate) CharacterId);

/// Ticks between two notices of one refusal that goes on.
const NOTICE_TICKS: u32 = 16;

/// The health and conditions in the last HUD.
#[derive(Component, Default)]
pub(crate) struct LastHud {
    health: u32,
    conditions: [bool; 3],
    /// That of the last tick.
    refusal: Option<Notice>,
}

/// What a player's session must do after a tick.
pub(crate) struct PlayerUpdate {
    pub(crate) character: CharacterId,
    pub(crate) hud: bool,
    pub(crate) notice: Option<Notice>,
    pub(crate) save: bool,
}

/// The inputs of the one seat that controls a character.
#[derive(Component, Clone, Default)]
pub struct Controller {
    pub seat: Option<SeatKey>,
    /// The number of the last input that was applied.
    pub(crate) applied: u16,
    /// The first input in the queue is nearly always the only one, so it is kept at hand.
    next: Option<Intent>,
    later: VecDeque<Intent>,
}

impl Controller {
    pub(crate) fn new(seat: Option<SeatKey>) -> Self {
        Self { seat, ..Self::default() }
    }

    /// Takes an input if it is the next in order. Any other is a repeat, or will be repeated.
    pub(crate) fn offer(&mut self, number: u16, intent: Intent) {
        let waiting = self.backlog();
        if number == self.applied.wrapping_add(u16::from(waiting) + 1)
            && usize::from(waiting) < PENDING_INPUTS
        {
            match self.next {
                None => self.next = Some(intent),
                Some(_) => self.later.push_back(intent),
            }
        }
    }

    pub(crate) fn backlog(&self) -> u8 {
        u8::from(self.next.is_some()) + self.later.len() as u8
    }
}

pub(crate) struct PlayerSpawn<'a> {
    pub(crate) character: CharacterId,
    pub(crate) name: &'a str,
    pub(crate) class: u8,
    pub(crate) footing: Walker,
    /// Full when `None`.
    pub(crate) health: Option<u32>,
    pub(crate) cooldowns: [u16; SKILL_SLOTS],
    pub(crate) loadout: Loadout,
}

/// All of a player's level, gear and party that matters within a zone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Loadout {
    pub(crate) level: u8,
    /// How many skills are unlocked.
    pub(crate) skills: u8,
    pub(crate) party: Option<PartyId>,
    pub(crate) attributes: Attributes,
    pub(crate) gear: Gear,
}

/// `None` when the zone is full.
pub(crate) fn spawn(world: &mut World, player: &PlayerSpawn) -> Option<Entity> {
    let id = world.resource_mut::<EntityIds>().allocate()?;
    let class = &world.resource::<ZoneContext>().pack().classes[player.class];
    let kind = EntityKind::Player { class: player.class };
    let mut skills = Skills::new(&class.skills);
    skills.cooldowns = player.cooldowns;
    let character = (
        id,
        Player(player.character),
        Controller::default(),
        Visual(Appearance {
            name: Some(player.name.into()),
            ..Appearance::plain(kind, Side::Players, None)
        }),
        Transform { position: player.footing.position(), facing: Facing::NORTH },
        Footing(player.footing.clone()),
        Stats {
            side: Side::Players,
            is_player: true,
            unstoppable: false,
            radius: Class::RADIUS,
            speed: class.speed,
            might: 0,
            armor: 0,
            party: None,
        },
        Health::full(player.health.unwrap_or(u32::MAX)),
        skills,
    );
    let entity = world.spawn(character).id();
    apply_loadout(world, entity, &player.loadout, false);
    Some(entity)
}

/// Only a new level brings its health with it, or changing hats would heal.
pub(crate) fn apply_loadout(world: &mut World, entity: Entity, loadout: &Loadout, levelled: bool) {
    type Parts<'a> =
        (&'a mut Stats, &'a mut Health, &'a mut Skills, &'a mut Visual, &'a mut LastPublished);
    let mut player = world.entity_mut(entity);
    let parts = player.get_components_mut::<Parts>().expect("a player is whole");
    let (mut stats, mut health, mut skills, mut visual, mut published) = parts;
    let Loadout { attributes, gear, party, .. } = *loadout;
    stats.might = attributes.might;
    stats.armor = attributes.armor;
    stats.party = party;
    if levelled && health.is_alive() {
        health.current += attributes.health.saturating_sub(health.max);
    }
    health.current = health.current.min(attributes.health);
    health.max = attributes.health;
    skills.count = loadout.skills;
    if (visual.0.gear, visual.0.party) != (gear, party) {
        visual.0.gear = gear;
        visual.0.party = party;
        *published = LastPublished::default();
    }
}

pub(crate) fn heal(world: &mut World, entity: Entity, amount: u32) {
    if let Some(mut health) = world.get_mut::<Health>(entity) {
        health.current = health.current.saturating_add(amount).min(health.max);
    }
}

pub(crate) fn despawn(world: &mut World, entity: Entity) {
    if let Some(&id) = world.get::<NetId>(entity) {
        world.resource_mut::<EntityIds>().release(id);
        world.despawn(entity);
    }
}

/// Queues numbered inputs for their characters.
pub(crate) fn offer_inputs(
    InRef(inputs): InRef<[(ZoneId, Entity, PlayerInput)]>,
    mut controllers: Query<&mut Controller>,
) {
    for (_, entity, input) in inputs {
        if let Ok(mut controller) = controllers.get_mut(*entity) {
            controller.offer(input.number, input.intent);
        }
    }
}

/// Applies one input a tick, so that sending more of them gains nothing.
pub(crate) fn take_inputs(mut players: Query<(&mut Controller, &mut Control)>) {
    for (mut controller, mut control) in &mut players {
        let following = controller.later.pop_front();
        let intent = std::mem::replace(&mut controller.next, following);
        controller.applied = controller.applied.wrapping_add(intent.is_some().into());
        let silent =
            Control { silent_ticks: control.silent_ticks.saturating_add(1), ..Control::default() };
        *control = intent.map_or(silent, |intent| Control {
            direction: intent.heading.direction(),
            action: intent.action,
            jumps: intent.jumps,
            silent_ticks: 0,
        });
    }
}

pub(crate) fn respawn(
    context: Res<ZoneContext>,
    mut rng: ResMut<ZoneRng>,
    mut players: Query<(&mut Health, &mut Transform, &mut Footing), With<Player>>,
) {
    let ticks = ticks_in(context.pack().rules.respawn);
    for (mut health, mut transform, mut footing) in &mut players {
        if health.dead_ticks >= ticks {
            *health = Health::full(health.max);
            footing.teleport(&mut transform, context.layout.spawn_point(&mut rng.0));
            transform.facing = Facing::NORTH;
        }
    }
}

/// A trigger volume, by its position in the zone's layout.
pub(crate) enum Trigger {
    QuestArea(usize),
    Portal(usize),
}

/// The living players who are within a quest area or a portal.
pub(crate) fn in_triggers(
    context: Res<ZoneContext>,
    players: Query<(&Player, &Transform, &Health)>,
) -> Vec<(CharacterId, Trigger)> {
    let mut found = Vec::new();
    for (player, transform, _) in players.iter().filter(|(.., health)| health.is_alive()) {
        let is_within =
            |at: Vec3, radius: f32| context.layout.is_within(at, radius, transform.position);
        let areas = context.layout.places.iter().enumerate();
        let areas = areas.filter(|(_, area)| is_within(area.at, area.radius));
        found.extend(areas.map(|(index, _)| (player.0, Trigger::QuestArea(index))));
        let portal = context.layout.portals.iter().position(|one| is_within(one.at, one.radius));
        found.extend(portal.map(|portal| (player.0, Trigger::Portal(portal))));
    }
    found
}

/// The players whose HUD has changed, or whose turn it is to be saved.
pub(crate) fn review(
    context: Res<ZoneContext>,
    mut players: Query<(&Player, &NetId, &Health, &StatusEffects, &CombatEvents, &mut LastHud)>,
) -> Vec<PlayerUpdate> {
    let mut updates = Vec::new();
    for (&Player(character), &NetId(id), health, effects, events, mut last_hud) in &mut players {
        let conditions = [health.in_combat(), effects.slow_ticks > 0, effects.stun_ticks > 0];
        let refusal = events.refusal.map(|refusal| match refusal {
            Refusal::OutOfRange => Notice::OutOfRange,
            Refusal::OutOfSight => Notice::OutOfSight,
        });
        let changed = (last_hud.health, last_hud.conditions) != (health.current, conditions);
        // A key that is held is refused in every tick.
        let is_news =
            refusal != last_hud.refusal || context.tick.is_turn_of::<NOTICE_TICKS>(id.slot());
        let notice = refusal.filter(|_| is_news);
        *last_hud = LastHud { health: health.current, conditions, refusal };
        let hud = changed || events.used.is_some() || notice.is_some();
        let save = context.tick.is_turn_of::<SAVE_TICKS>(id.slot());
        if hud || save {
            updates.push(PlayerUpdate { character, hud, notice, save });
        }
    }
    updates
}

/// One connection's control of one session.
pub type SeatKey = (LinkId, Seat);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct PlayerInput {
    pub seat: SeatKey,
    pub number: u16,
    pub intent: Intent,
}
