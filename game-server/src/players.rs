//! Characters that are controlled from outside.

use std::collections::VecDeque;

use bevy_ecs::prelude::*;
use content::Class;
use glam::Vec2;
use protocol::{
    CharacterId, Facing, ZoneId,
    frame::{Appearance, Kind, Side},
    input::Intent,
    limits::PENDING_INPUTS,
    ticks_in,
};

use crate::{
    PlayerInput, SeatKey,
    characters::{Afflictions, Deeds, Health, Nature, Skills, Will},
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
#[derive(Component, Default)]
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
}

/// `None` when the zone is full.
pub(crate) fn spawn(world: &mut World, newcomer: &Newcomer) -> Option<Entity> {
    let id = world.resource_mut::<Roster>().enrol()?;
    let class = &world.resource::<Setting>().pack().classes[newcomer.class];
    let kind = Kind::Player { class: newcomer.class };
    let character = (
        id,
        Player(newcomer.character),
        Controller::default(),
        Looks(Appearance {
            kind,
            side: Side::Players,
            caster: None,
            name: Some(newcomer.name.into()),
        }),
        Body { position: newcomer.position, facing: Facing::NORTH },
        Nature {
            side: Side::Players,
            is_player: true,
            unstoppable: false,
            radius: Class::RADIUS,
            speed: class.speed,
        },
        Health {
            current: newcomer.health.unwrap_or(u32::MAX).min(class.health),
            ..Health::full(class.health)
        },
        Skills::new(&class.skills),
    );
    Some(world.spawn(character).id())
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
