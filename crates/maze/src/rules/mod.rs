//! The maze: an arcade game that takes the place of walking and fighting in its zone.
//!
//! The runner is a rigid body. The rules say how fast it is to go, physics moves it between the
//! walls, and its pose comes back as a later tick's input. Until one does, the runner stays put.

mod game;
mod ghost;
mod runner;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use bevy_ecs::prelude::*;
use content::{Layout, Maze, Plan};
use glam::{Vec2, Vec3Swizzles};
use navigation::raised;
use protocol::{
    Facing,
    physics::{self, BodyId, Changes, Ground, Pose, Push, Shape, Stepped},
};

pub(crate) use self::game::Game;
use crate::{
    characters::Control,
    players::Controller,
    zone::{Transform, ZoneRng, NetId, ZoneContext},
};

const RUNNER_RADIUS: f32 = 0.42;

/// A maze's side of physics.
#[derive(Resource)]
pub(crate) struct Court {
    /// The maze's north-west corner.
    origin: Vec2,
    bodies: Vec<BodyId>,
    /// What physics has not been told yet.
    pub(crate) changes: Changes,
}

impl Court {
    /// `None` for a zone without a maze.
    pub(crate) fn new(layout: &Layout) -> Option<Self> {
        let plan = &layout.zone().maze.as_ref()?.plan;
        let origin = *layout.courts.first()?;
        let blocks = [&plan.walls, &plan.doors].into_iter().flat_map(Plan::blocks);
        let solids = blocks.map(|block| {
            let half = raised(block.size() / 2.0, 1.0);
            (Shape::Cuboid { half }, Pose::upright(raised(origin + block.centre(), 1.0)))
        });
        let ground = Ground { fixed: solids.collect(), ..Ground::flat(layout.terrain.metres()) };
        let changes = Changes { open: Some(Arc::new(ground)), ..Changes::default() };
        Some(Self { origin, bodies: Vec::new(), changes })
    }
}

pub(crate) fn maze_of(layout: &Layout) -> &Maze {
    layout.zone().maze.as_ref().expect("only a zone with a maze has games")
}

/// A runner that is put somewhere gets a new body, so that a late pose of the old one means nothing.
fn body_of(NetId(id): &NetId, game: &Game) -> BodyId {
    BodyId((id.slot() as u32) << 8 | u32::from(game.runner.placements))
}

/// Plays one tick of each game. One whose player is away waits for them.
pub(crate) fn play(
    context: Res<ZoneContext>,
    mut rng: ResMut<ZoneRng>,
    mut games: Query<(&mut Game, &Control, &Controller)>,
) {
    for (mut game, control, controller) in &mut games {
        match controller.seat {
            Some(_) => game.step(maze_of(&context.layout), control.direction, &mut rng.0),
            None => game.runner.velocity = Vec2::ZERO,
        }
    }
}

/// Tells physics where each runner is to go, and keeps its character with it.
pub(crate) fn drive(mut court: ResMut<Court>, mut games: Query<(&NetId, &Game, &mut Transform)>) {
    let Court { origin, bodies, changes } = &mut *court;
    let mut earlier = std::mem::take(bodies);
    for (id, game, mut body) in &mut games {
        let runner = &game.runner;
        let id = body_of(id, game);
        *body =
            Transform { position: *origin + runner.at, facing: Facing::towards(runner.way.direction()) };
        if earlier.extract_if(.., |known| *known == id).count() == 0 {
            let pose = Pose::upright(raised(body.position, RUNNER_RADIUS));
            let ball = physics::Body::new(id, Shape::Ball { radius: RUNNER_RADIUS }, pose);
            changes.add.push(physics::Body {
                friction: 0.0,
                restitution: 0.0,
                damping: 0.0,
                ..ball
            });
        }
        changes.pushes.push(Push::Velocity { body: id, velocity: raised(runner.velocity, 0.0) });
        bodies.push(id);
    }
    changes.remove.extend(earlier);
}

/// Takes a result of physics, which may be late, or wrong in any way.
pub(crate) fn follow(
    InRef(result): InRef<Stepped>,
    context: Res<ZoneContext>,
    court: Res<Court>,
    mut games: Query<(&NetId, &mut Game)>,
) {
    for (id, mut game) in &mut games {
        let own = body_of(id, &game);
        if let Some((_, pose)) = result.moved.iter().find(|(body, _)| *body == own) {
            game.runner.follow(&maze_of(&context.layout).plan, pose.position().xz() - court.origin);
        }
    }
}
