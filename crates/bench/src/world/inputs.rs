//! What the benchmark's players do.

use bot_ai::engage;
use content::SkillShape;
use game_server::{EntityState, PlayerInput};
use glam::{Vec3, Vec3Swizzles};
use protocol::{
    frame::EntityKind,
    input::{Action, Heading, Intent},
};
use rustc_hash::FxHashMap;
use simulation::ZONE;

use super::{Spacing, WorldBench};

/// How far in the past the players see, which is what a stream's players do.
const SEEN_TICKS_AGO: i32 = 4;

impl WorldBench {
    /// Every player's input: go for the nearest foe, circle it, and use whatever is ready.
    pub(super) fn decide(&mut self) -> Vec<PlayerInput> {
        let census = self.realm.entities(ZONE);
        let pack = self.layout.pack();
        let is_crowd = self.spacing == Spacing::Crowd;
        let square =
            |position: Vec3| (position.xz() / if is_crowd { 2.0 } else { 16.0 }).as_ivec2();
        let mut foes: FxHashMap<_, Vec<&EntityState>> = FxHashMap::default();
        for foe in census.iter().filter(|one| {
            one.health > 0
                && (is_crowd || matches!(one.appearance.kind, EntityKind::Monster { .. }))
        }) {
            foes.entry(square(foe.position)).or_default().push(foe);
        }
        let seen = self.realm.tick().plus(-SEEN_TICKS_AGO);
        let inputs = self.players.iter_mut().filter_map(|player| {
            let own = &census[census.binary_search_by_key(&player.entity, |one| one.id).ok()?];
            let EntityKind::Player { class } = own.appearance.kind else { return None };
            let around = (0..9).filter_map(|index| {
                foes.get(&(square(own.position) + glam::IVec2::new(index % 3 - 1, index / 3 - 1)))
            });
            let foe = around
                .flatten()
                .filter(|foe| foe.id != own.id)
                .min_by_key(|foe| foe.position.distance_squared(own.position).to_bits());
            let offset = foe.map_or(self.layout.start(), |foe| foe.position) - own.position;
            let skills = pack.classes[class]
                .skills
                .iter()
                .map(|skill| &pack.skills[skill])
                .enumerate()
                .rev();
            let mut ready = skills.filter(|(slot, _)| own.status.ready & (1 << slot) != 0);
            let action = ready.find(|(_, skill)| foe.is_some() && offset.length() <= skill.reach());
            self.work.skills += usize::from(action.is_some());
            self.work.missiles += usize::from(
                action.is_some_and(|(_, skill)| matches!(skill.shape, SkillShape::Missile { .. })),
            );
            let action = action.map(|(slot, _)| Action {
                slot: slot as u8,
                aim: None,
                target: foe.map(|foe| foe.id),
                seen,
            });
            let spin = if player.seat.1.0 % 2 == 0 { 1.0 } else { -1.0 };
            let heading = Heading::new(engage(
                offset.xz(),
                pack.skills[&pack.classes[class].skills[0]].reach(),
                spin,
            ));
            player.position = own.position.xz();
            player.inputs = player.inputs.wrapping_add(1);
            Some(PlayerInput {
                seat: player.seat,
                number: player.inputs,
                intent: Intent { heading, action, jumps: false },
            })
        });
        inputs.collect()
    }
}
