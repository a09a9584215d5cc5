//! Who can be struck, where they are, and where they were a moment ago.

use bevy_ecs::prelude::*;
use glam::{Vec3, Vec3Swizzles};
use kiddo::{ImmutableKdTree, SquaredEuclidean};
use navigation::Space;
use protocol::{
    EntityId, PartyId, TICK_SECONDS, cost::TickPart, frame::Side, limits::LAG_COMPENSATION_TICKS,
};

use super::{
    characters::{Allegiance, Health, Stats},
    components::{Transform, ZoneContext, schedule},
    entity_ids::{EntityIds, NetId},
};

/// A longer move in one tick is a teleport, which a rewind does not undo.
const TELEPORT_METRES: f32 = 2.0;

/// Rays that one look around may cast, which bounds its cost beside a crowd that a wall hides.
const SIGHT_RAYS: usize = 4;

/// A character that is alive.
#[derive(Clone, Copy)]
pub(crate) struct Combatant {
    pub(crate) id: EntityId,
    pub(crate) entity: Entity,
    pub(crate) position: Vec3,
    pub(crate) radius: f32,
    pub(crate) side: Side,
    pub(crate) is_player: bool,
    pub(crate) party: Option<PartyId>,
    /// In the safe area, where no foe finds it or can aim at it.
    pub(crate) is_protected: bool,
}

impl Allegiance {
    pub(crate) fn is_friend(self, other: &Combatant) -> bool {
        let is_companion = || self.party.is_some() && other.party == self.party;
        other.id == self.caster || (other.side == self.side && (!self.alone || is_companion()))
    }
}

/// A search for the friends, or else the foes, whose bodies were within `radius` of `centre`.
#[derive(Clone, Copy)]
pub(crate) struct TargetSearch {
    pub(crate) centre: Vec3,
    pub(crate) radius: f32,
    /// Ticks by which lag compensation takes the positions back.
    pub(crate) rewind: usize,
    pub(crate) allegiance: Allegiance,
    pub(crate) friends: bool,
}

/// A team larger than this has its tree built every other tick, and searched one step wider in
/// between. Only someone who has just appeared is missed, and for one tick.
const LARGE_TEAM: usize = 2048;

/// One side's characters, by their points on the map. The mutable kind of tree refuses many identical points, so this one is
/// built anew.
#[derive(Default)]
struct Team {
    tree: Option<ImmutableKdTree<f32, 2>>,
    points: Vec<[f32; 2]>,
    slots: Vec<u32>,
    /// Whether the tree is from the last tick.
    is_stale: bool,
    widest: f32,
    fastest: f32,
}

#[derive(Resource, Default)]
pub(crate) struct SpatialIndex {
    by_slot: Vec<Option<Combatant>>,
    /// Positions by slot: this tick's, and then those of each tick before.
    history: [Vec<Vec3>; LAG_COMPENSATION_TICKS + 1],
    teams: [Team; 2],
}

impl SpatialIndex {
    #[inline]
    pub(crate) fn get(&self, id: EntityId) -> Option<&Combatant> {
        self.by_slot.get(id.slot())?.as_ref().filter(|combatant| combatant.id == id)
    }

    /// Where a character was `rewind` ticks ago, which is at most [`LAG_COMPENSATION_TICKS`].
    #[inline]
    pub(crate) fn past_position(&self, combatant: &Combatant, rewind: usize) -> Vec3 {
        self.history[rewind][combatant.id.slot()]
    }

    /// Visits those that `search` finds, each with its position at the time searched.
    pub(crate) fn around(&self, search: TargetSearch, mut visit: impl FnMut(&Combatant, Vec3)) {
        let TargetSearch { centre, radius, rewind, allegiance, friends } = search;
        for (side, team) in [Side::Players, Side::Monsters].into_iter().zip(&self.teams) {
            let may_hold =
                if side == allegiance.side { friends || allegiance.alone } else { !friends };
            let Some(tree) = team.tree.as_ref().filter(|_| may_hold) else { continue };
            let reach = radius
                + team.widest
                + team.fastest * TICK_SECONDS * rewind.max(team.is_stale.into()) as f32;
            let point = centre.xz().to_array();
            let near = tree.query(&point).within::<SquaredEuclidean<f32>>(reach * reach);
            near.unsorted().visit(|found| {
                let slot = team.slots[found.item as usize] as usize;
                let Some(combatant) = &self.by_slot[slot] else { return };
                let position =
                    if rewind == 0 { combatant.position } else { self.history[rewind][slot] };
                if combatant.side == side
                    && (friends || !combatant.is_protected)
                    && allegiance.is_friend(combatant) == friends
                    && position.distance_squared(centre) <= (radius + combatant.radius).powi(2)
                {
                    visit(combatant, position);
                }
            });
        }
    }

    /// The nearest that can be seen from `centre`.
    pub(crate) fn nearest_foe(
        &self,
        space: &Space,
        centre: Vec3,
        radius: f32,
        allegiance: Allegiance,
    ) -> Option<Combatant> {
        let search = TargetSearch { centre, radius, rewind: 0, allegiance, friends: false };
        // The squared distance and the id of the last that was hidden.
        let mut hidden = None;
        for _ in 0..SIGHT_RAYS {
            let mut nearest: Option<((u32, EntityId), Combatant)> = None;
            self.around(search, |combatant, position| {
                let rank = (position.distance_squared(centre).to_bits(), combatant.id);
                if Some(rank) > hidden && nearest.is_none_or(|(best, _)| rank < best) {
                    nearest = Some((rank, *combatant));
                }
            });
            let (rank, foe) = nearest?;
            if space.is_in_sight(centre, foe.position) {
                return Some(foe);
            }
            hidden = Some(rank);
        }
        None
    }
}

/// Brings the index up to date. A game mode runs this once its characters have moved.
pub fn index_schedule() -> (TickPart, Schedule) {
    (TickPart::Index, schedule(rebuild))
}

fn rebuild(
    mut index: ResMut<SpatialIndex>,
    context: Res<ZoneContext>,
    entity_ids: Res<EntityIds>,
    characters: Query<(Entity, &NetId, &Transform, &Stats, &Health)>,
) {
    let SpatialIndex { by_slot, history, teams } = &mut *index;
    by_slot.clear();
    by_slot.resize(entity_ids.slots(), None);
    history.rotate_right(1);
    history.iter_mut().for_each(|positions| positions.resize(entity_ids.slots(), Vec3::ZERO));
    for (turn, team) in teams.iter_mut().enumerate() {
        team.is_stale = team.slots.len() > LARGE_TEAM && context.tick.is_turn_of::<2>(turn);
        if !team.is_stale {
            team.points.clear();
            team.slots.clear();
        }
    }

    for (entity, &NetId(id), &Transform { position, .. }, stats, health) in &characters {
        let slot = id.slot();
        history[0][slot] = position;
        if history[1][slot].distance_squared(position) > TELEPORT_METRES.powi(2) {
            history.iter_mut().for_each(|positions| positions[slot] = position);
        }
        // Whoever starts a fight from the safe area gives its protection up.
        let is_protected =
            stats.is_player && !health.in_combat() && context.layout.is_safe(position);
        if health.is_alive() {
            let Stats { radius, side, is_player, party, .. } = *stats;
            let combatant =
                Combatant { id, entity, position, radius, side, is_player, party, is_protected };
            by_slot[slot] = Some(combatant);
            let team = &mut teams[side as usize];
            if !team.is_stale {
                team.points.push(position.xz().to_array());
                team.slots.push(slot as u32);
            }
            team.widest = team.widest.max(radius);
            team.fastest = team.fastest.max(stats.speed);
        }
    }
    for team in teams.iter_mut().filter(|team| !team.is_stale) {
        let tree = (!team.points.is_empty()).then(|| ImmutableKdTree::new_from_slice(&team.points));
        team.tree = tree.transpose().ok().flatten();
    }
}
