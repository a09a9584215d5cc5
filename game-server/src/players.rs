//! Characters that are controlled from outside.

use std::collections::VecDeque;

use bevy_ecs::prelude::*;
use content::{Class, Pack};
use glam::Vec2;
use protocol::{
    CharacterId, Facing, PartyId, ZoneId,
    frame::{Appearance, Kind, Side},
    input::Intent,
    limits::{PENDING_INPUTS, SKILL_SLOTS},
    play::{Attributes, Gear},
    ticks_in,
};

use crate::{
    PlayerInput, SeatKey,
    arcade::Game,
    characters::{Afflictions, Deeds, Health, Nature, Skills, Will},
    estate::Estate,
    replication::Published,
    zone::{Body, Dice, Id, Looks, Roster, Setting},
};

/// Ticks between two saves of a character that has earned nothing: under four seconds.
const SAVE_TICKS: u32 = 128;

#[derive(Component)]
#[require(Told)]
pub(crate) struct Player(pub(crate) CharacterId);

/// The health and conditions in the last HUD.
#[derive(Component, Default, PartialEq)]
pub(crate) struct Told(u32, [bool; 3]);

/// What a player's session must do after a tick.
pub(crate) struct Due {
    pub(crate) character: CharacterId,
    pub(crate) hud: bool,
    pub(crate) out_of_range: bool,
    pub(crate) save: bool,
}

/// The inputs of the one seat that controls a character.
#[derive(Component, Clone, Default)]
pub(crate) struct Controller {
    pub(crate) seat: Option<SeatKey>,
    /// The number of the last input that was applied.
    pub(crate) applied: u16,
    /// The first input in line is nearly always the only one, so it is kept at hand.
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

pub(crate) struct Newcomer<'a> {
    pub(crate) character: CharacterId,
    pub(crate) name: &'a str,
    pub(crate) class: u8,
    pub(crate) position: Vec2,
    /// Full when `None`.
    pub(crate) health: Option<u32>,
    pub(crate) cooldowns: [u16; SKILL_SLOTS],
    pub(crate) outfit: Outfit,
}

/// All of a player's level, gear and party that matters within a zone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Outfit {
    pub(crate) level: u8,
    /// How many skills are unlocked.
    pub(crate) skills: u8,
    pub(crate) party: Option<PartyId>,
    attributes: Attributes,
    gear: Gear,
}

impl Outfit {
    pub(crate) fn of(estate: &Estate, class: u8, party: Option<PartyId>, pack: &Pack) -> Self {
        let level = estate.level(pack);
        let skills = pack.classes[class].skills_at(level);
        Self { level, skills, party, attributes: estate.attributes(pack), gear: estate.gear() }
    }
}

/// `None` when the zone is full.
pub(crate) fn spawn(world: &mut World, newcomer: &Newcomer) -> Option<Entity> {
    let id = world.resource_mut::<Roster>().enrol()?;
    let class = &world.resource::<Setting>().pack().classes[newcomer.class];
    let kind = Kind::Player { class: newcomer.class };
    let mut skills = Skills::new(&class.skills);
    skills.cooldowns = newcomer.cooldowns;
    let character = (
        id,
        Player(newcomer.character),
        Controller::default(),
        Looks(Appearance {
            name: Some(newcomer.name.into()),
            ..Appearance::plain(kind, Side::Players, None)
        }),
        Body { position: newcomer.position, facing: Facing::NORTH },
        Nature {
            side: Side::Players,
            is_player: true,
            unstoppable: false,
            radius: Class::RADIUS,
            speed: class.speed,
            might: 0,
            armor: 0,
            party: None,
        },
        Health::full(newcomer.health.unwrap_or(u32::MAX)),
        skills,
    );
    let entity = world.spawn(character).id();
    refit(world, entity, &newcomer.outfit, false);
    if let Some(game) = world.resource::<Setting>().layout.zone().maze.as_ref().map(Game::new) {
        world.entity_mut(entity).insert(game);
    }
    Some(entity)
}

/// Only a new level brings its health with it, or changing hats would heal.
pub(crate) fn refit(world: &mut World, entity: Entity, outfit: &Outfit, has_levelled: bool) {
    type Parts<'a> =
        (&'a mut Nature, &'a mut Health, &'a mut Skills, &'a mut Looks, &'a mut Published);
    let mut player = world.entity_mut(entity);
    let parts = player.get_components_mut::<Parts>().expect("a player is whole");
    let (mut nature, mut health, mut skills, mut looks, mut published) = parts;
    let Outfit { attributes, gear, party, .. } = *outfit;
    nature.might = attributes.might;
    nature.armor = attributes.armor;
    nature.party = party;
    if has_levelled && health.is_alive() {
        health.current += attributes.health.saturating_sub(health.max);
    }
    (health.current, health.max) = (health.current.min(attributes.health), attributes.health);
    skills.count = outfit.skills;
    if (looks.0.gear, looks.0.party) != (gear, party) {
        looks.0.gear = gear;
        looks.0.party = party;
        *published = Published::default();
    }
}

pub(crate) fn mend(world: &mut World, entity: Entity, amount: u32) {
    if let Some(mut health) = world.get_mut::<Health>(entity) {
        health.current = health.current.saturating_add(amount).min(health.max);
    }
}

pub(crate) fn despawn(world: &mut World, entity: Entity) {
    if let Some(&id) = world.get::<Id>(entity) {
        world.resource_mut::<Roster>().release(id);
        world.despawn(entity);
    }
}

/// Puts numbered inputs in line for their characters.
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
pub(crate) fn take_inputs(mut players: Query<(&mut Controller, &mut Will)>) {
    for (mut controller, mut will) in &mut players {
        let following = controller.later.pop_front();
        let intent = std::mem::replace(&mut controller.next, following);
        controller.applied = controller.applied.wrapping_add(intent.is_some().into());
        *will = intent.map_or_else(Will::default, |intent| Will {
            direction: intent.heading.direction(),
            action: intent.action,
        });
    }
}

pub(crate) fn respawn(
    setting: Res<Setting>,
    mut dice: ResMut<Dice>,
    mut players: Query<(&mut Health, &mut Body), With<Player>>,
) {
    let ticks = ticks_in(setting.pack().rules.respawn);
    for (mut health, mut body) in
        players.iter_mut().filter(|(health, _)| health.dead_ticks >= ticks)
    {
        *health = Health::full(health.max);
        *body = Body { position: setting.layout.arrival(&mut dice.0), facing: Facing::NORTH };
    }
}

/// Where a player stands, by its position in the zone's layout.
pub(crate) enum Landmark {
    Place(usize),
    Portal(usize),
}

/// The living players who are within a place or a portal.
pub(crate) fn at_landmarks(
    setting: Res<Setting>,
    players: Query<(&Player, &Body, &Health)>,
) -> Vec<(CharacterId, Landmark)> {
    let mut found = Vec::new();
    for (player, body, _) in players.iter().filter(|(.., health)| health.is_alive()) {
        let is_within =
            |at: Vec2, radius: f32| at.distance_squared(body.position) <= radius * radius;
        let places = setting.layout.places.iter().enumerate();
        let places = places.filter(|(_, place)| is_within(place.at, place.radius));
        found.extend(places.map(|(place, _)| (player.0, Landmark::Place(place))));
        let portal = setting.layout.portals.iter().position(|one| is_within(one.at, one.radius));
        found.extend(portal.map(|portal| (player.0, Landmark::Portal(portal))));
    }
    found
}

/// The players whose HUD has changed, or whose turn it is to be saved.
pub(crate) fn review(
    setting: Res<Setting>,
    mut players: Query<(&Player, &Id, &Health, &Afflictions, &Deeds, &mut Told)>,
) -> Vec<Due> {
    let due = players.iter_mut().map(|(player, id, health, afflictions, deeds, mut told)| {
        let changed = told.set_if_neq(Told(
            health.current,
            [health.in_combat(), afflictions.slow_ticks > 0, afflictions.stun_ticks > 0],
        ));
        let hud = changed || deeds.used.is_some() || deeds.out_of_range;
        Due {
            character: player.0,
            hud,
            out_of_range: deeds.out_of_range,
            save: setting.tick.is_turn_of::<SAVE_TICKS>(id.0.slot()),
        }
    });
    due.filter(|due| due.hud || due.save).collect()
}
