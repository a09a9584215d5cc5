//! The systems that play each game, and keep its runner in step with physics.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use content::{Maze, MazeGrid, ZoneLayout};
use game_server::{
    Publication,
    mode::{Control, Controller, NetId, Transform, ZoneContext, ZoneRng},
};
use glam::{Vec2, Vec3Swizzles};
use navigation::at_height;
use protocol::{
    Facing,
    physics::{Body, BodyId, PhysicsChanges, Pose, Push, Shape, StaticGeometry, StepResult},
};

use super::game::Game;

const RUNNER_RADIUS: f32 = 0.42;

#[derive(Resource)]
pub(super) struct MazePhysics {
    /// The maze's north-west corner.
    origin: Vec2,
    bodies: Vec<BodyId>,
    /// What physics has not been told yet.
    pub(super) changes: PhysicsChanges,
}

impl MazePhysics {
    pub(super) fn new(layout: &ZoneLayout) -> Self {
        let plan = &maze_of(layout).plan;
        let origin = layout.maze_origins[0];
        let blocks = [&plan.walls, &plan.doors].into_iter().flat_map(MazeGrid::blocks);
        let solids = blocks.map(|block| {
            let half = at_height(block.size() / 2.0, 1.0);
            (Shape::Cuboid { half }, Pose::upright(at_height(origin + block.centre(), 1.0)))
        });
        let flat = StaticGeometry::flat(layout.space.metres());
        let ground = StaticGeometry { fixed: solids.collect(), ..flat };
        let changes = PhysicsChanges { open: Some(Arc::new(ground)), ..PhysicsChanges::default() };
        Self { origin, bodies: Vec::new(), changes }
    }
}

pub(super) fn maze_of(layout: &ZoneLayout) -> &Maze {
    layout.zone().maze.as_ref().expect("only a zone with a maze has this mode")
}

/// A runner that is put somewhere gets a new body, so that a late pose of the old one means nothing.
fn body_of(NetId(id): &NetId, game: &Game) -> BodyId {
    BodyId((id.slot() as u32) << 8 | u32::from(game.runner.placements))
}

/// Plays one tick of each game. One whose player is away waits for them.
pub(super) fn play(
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
pub(super) fn drive(
    mut physics: ResMut<MazePhysics>,
    mut games: Query<(&NetId, &Game, &mut Transform)>,
) {
    let MazePhysics { origin, bodies, changes } = &mut *physics;
    let mut earlier = std::mem::take(bodies);
    for (id, game, mut transform) in &mut games {
        let runner = &game.runner;
        let id = body_of(id, game);
        transform.position = at_height(*origin + runner.at, 0.0);
        transform.facing = Facing::towards(runner.way.to_vec2());
        if earlier.extract_if(.., |known| *known == id).count() == 0 {
            let pose = Pose::upright(transform.position.with_y(RUNNER_RADIUS));
            let ball = Body::new(id, Shape::Ball { radius: RUNNER_RADIUS }, pose);
            changes.add.push(Body { friction: 0.0, restitution: 0.0, damping: 0.0, ..ball });
        }
        changes.pushes.push(Push::Velocity { body: id, velocity: at_height(runner.velocity, 0.0) });
        bodies.push(id);
    }
    changes.remove.extend(earlier);
}

/// Takes a result of physics, which may be late, or wrong in any way.
pub(super) fn follow(
    InRef(result): InRef<StepResult>,
    context: Res<ZoneContext>,
    physics: Res<MazePhysics>,
    mut games: Query<(&NetId, &mut Game)>,
) {
    for (id, mut game) in &mut games {
        let own = body_of(id, &game);
        if let Some((_, pose)) = result.moved.iter().find(|(body, _)| *body == own) {
            game.runner
                .follow(&maze_of(&context.layout).plan, pose.position().xz() - physics.origin);
        }
    }
}

pub(super) fn publish(
    InMut(publication): InMut<Publication>,
    context: Res<ZoneContext>,
    games: Query<(&Controller, &Game)>,
) {
    for (controller, game) in &games {
        if let Some(seat) = controller.seat {
            publication.push_mode_state(seat, game.state(maze_of(&context.layout)).encode());
        }
    }
}
