//! Game modes: the rules that a zone plays by.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use content::ZoneLayout;
use protocol::{
    cost::TickPart,
    physics::{BodyId, PhysicsChanges, Pose, StepResult},
    play::Notice,
};

use super::replication::Publication;

/// Gives the mode of a zone that has one of its own. Any other is part of the role-playing game.
pub type ModeFactory = fn(&Arc<ZoneLayout>) -> Option<Box<dyn GameMode>>;

/// The rules of one zone instance. Like the rest of a tick, they may use no clock or socket, and no
/// chance but the zone's.
///
/// The engine applies inputs to each player's [`super::characters::Control`] before the mode's systems
/// run, and replicates every entity after them.
pub trait GameMode: Send + Sync {
    /// Fills a new zone's world, and gives its systems in the order in which they run.
    fn install(&mut self, world: &mut World) -> Vec<(TickPart, Schedule)>;

    /// About what it adds to a tick besides its entities, counted in monsters.
    fn cost(&self) -> usize;

    /// What physics is to be told of the tick that has just run, if the mode [`Self::has_physics`].
    fn take_physics(&mut self, world: &mut World) -> PhysicsChanges;

    /// Takes a result of physics, which may be late, or wrong in any way.
    fn apply_physics(&mut self, world: &mut World, result: &StepResult);

    fn has_physics(&self) -> bool;

    /// Whether players walk by the movement step, which their render node can then predict.
    fn is_predicted(&self) -> bool;

    /// Adds what replicas must know besides the entities.
    fn publish(&mut self, world: &mut World, publication: &mut Publication);

    /// Its part of [`crate::Realm::state_hash`].
    fn digest(&self, world: &mut World) -> ModeDigest;

    /// The rigid bodies that replicas are shown, in the order of their ids.
    fn bodies(&self) -> Vec<(BodyId, Pose)> {
        Vec::new()
    }

    fn add_player(&mut self, _world: &mut World, _player: Entity) {}

    /// Handles [`protocol::play::Command::Mode`].
    fn handle_command(
        &mut self,
        _world: &mut World,
        _player: Entity,
        _command: &str,
    ) -> Result<AfterCommand, Notice> {
        Err(Notice::Unknown)
    }

    /// The results for the zone's leaderboard, each once: of the rounds that are over, or else of the
    /// one that the player who is `leaving` has got to.
    fn take_scores(&mut self, _world: &mut World, _leaving: Option<Entity>) -> Vec<RoundScore> {
        Vec::new()
    }
}

/// Where a command leaves its player.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AfterCommand {
    Stay,
    /// They go out by the zone's first portal.
    Exit,
}

#[derive(Clone, Copy, Debug)]
pub struct RoundScore {
    pub player: Entity,
    pub score: u32,
    pub level: u16,
}

/// Hashes that depend on no order of the ECS's own.
#[derive(Default)]
pub struct ModeDigest {
    /// The wrapping sum of a hash for each entity.
    pub entities: u64,
    pub bodies: Option<u64>,
}
