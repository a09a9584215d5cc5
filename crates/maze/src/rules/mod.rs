//! The maze's rules, which take the place of walking and fighting in its zone.
//!
//! The runner is a rigid body. The rules say how fast it is to go, physics moves it between the
//! walls, and its pose comes back as a later tick's input. Until one does, the runner stays put.

mod game;
mod ghost;
mod runner;
mod systems;
#[cfg(test)]
mod tests;

use std::{hash::BuildHasher, mem, sync::Arc};

use bevy_ecs::prelude::*;
use content::{Maze, ZoneLayout};
use game_server::{
    Publication,
    mode::{AfterCommand, GameMode, ModeDigest, RoundScore, index_schedule, schedule},
};
use protocol::{
    cost::TickPart,
    physics::{PhysicsChanges, StepResult},
    play::Notice,
};
use rustc_hash::FxBuildHasher;

use self::{
    game::Game,
    systems::{MazePhysics, maze_of},
};
use crate::Phase;

/// The command for a new game, once the last is over.
pub const AGAIN: &str = "again";
/// The command to go back out.
pub const LEAVE: &str = "leave";

/// A [`game_server::mode::ModeFactory`].
pub fn rules(layout: &Arc<ZoneLayout>) -> Option<Box<dyn GameMode>> {
    layout.zone().maze.as_ref().map(|_| Box::new(MazeMode(layout.clone())) as _)
}

struct MazeMode(Arc<ZoneLayout>);

impl MazeMode {
    fn maze(&self) -> &Maze {
        maze_of(&self.0)
    }
}

impl GameMode for MazeMode {
    fn install(&mut self, world: &mut World) -> Vec<(TickPart, Schedule)> {
        world.insert_resource(MazePhysics::new(&self.0));
        vec![
            (TickPart::Think, schedule(systems::play)),
            (TickPart::Walk, schedule(systems::drive)),
            index_schedule(),
        ]
    }

    fn cost(&self) -> usize {
        25
    }

    fn has_physics(&self) -> bool {
        true
    }

    fn take_physics(&mut self, world: &mut World) -> PhysicsChanges {
        mem::take(&mut world.resource_mut::<MazePhysics>().changes)
    }

    fn apply_physics(&mut self, world: &mut World, result: &StepResult) {
        world.run_system_cached_with(systems::follow, result).expect("it was installed");
    }

    fn is_predicted(&self) -> bool {
        false
    }

    fn publish(&mut self, world: &mut World, publication: &mut Publication) {
        world.run_system_cached_with(systems::publish, publication).expect("it was installed");
    }

    fn digest(&self, world: &mut World) -> ModeDigest {
        let mut games = world.query::<&Game>();
        let hashes = games.iter(world).map(|game| {
            let state = game.state(self.maze());
            let ghosts =
                state.ghosts.map(|(ghost, mode)| (ghost.at.to_array().map(f32::to_bits), mode));
            FxBuildHasher.hash_one((state.score, state.lives, state.phase, state.food, ghosts))
        });
        ModeDigest { entities: hashes.fold(0, u64::wrapping_add), bodies: None }
    }

    fn add_player(&mut self, world: &mut World, player: Entity) {
        world.entity_mut(player).insert(Game::new(self.maze()));
    }

    fn handle_command(
        &mut self,
        world: &mut World,
        player: Entity,
        command: &str,
    ) -> Result<AfterCommand, Notice> {
        match (command, world.get_mut::<Game>(player)) {
            (AGAIN, Some(mut game)) => game.again(self.maze()),
            (LEAVE, _) => return Ok(AfterCommand::Exit),
            _ => return Err(Notice::Unknown),
        }
        Ok(AfterCommand::Stay)
    }

    fn take_scores(&mut self, world: &mut World, leaving: Option<Entity>) -> Vec<RoundScore> {
        let mut games = world.query::<(Entity, &mut Game)>();
        let scores = games.iter_mut(world).filter_map(|(player, mut game)| {
            let is_due = leaving.map_or(game.phase == Phase::Over, |leaving| leaving == player);
            let is_new = is_due && !mem::replace(&mut game.is_submitted, true) && game.score > 0;
            is_new.then_some(RoundScore { player, score: game.score, level: game.level })
        });
        scores.collect()
    }
}
