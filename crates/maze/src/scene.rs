//! Games in mazes, each seen whole from the south.

use std::sync::Arc;

use content::{
    AnimationState, Color, Direction, Maze, ModelAsset, Ref, ZoneLayout,
    model::{Pose, PoseLayer},
};
use glam::{Quat, Vec2, Vec3};
use protocol::{Size, TICK_SECONDS};
use render_node::{add_blob, looped};
use renderer::scene::{Actor, Camera, PointLight, Scene};

use crate::{GhostMode, MazeState, Phase, Piece};

const PITCH_DEGREES: f32 = 60.0;
const FIELD_OF_VIEW_DEGREES: f32 = 30.0;

/// The last ticks of a fright, in which ghosts blink, and the ticks of one blink.
const WARNING_TICKS: u16 = 66;
const BLINK_TICKS: u16 = 8;

const GLOW: Color = Color([255, 214, 130]);

/// One game in each of the layout's mazes, `seconds` into their animations.
pub fn compose_mazes(
    layout: &Arc<ZoneLayout>,
    states: &[MazeState],
    size: Size,
    seconds: f32,
) -> Scene {
    let maze = layout.zone().maze.as_ref();
    let side = maze.map_or(Vec2::ONE, |maze| maze.plan.size.as_vec2());
    let corners = || layout.maze_origins.iter().copied();
    let min = corners().fold(Vec2::MAX, Vec2::min);
    let max = corners().fold(Vec2::MIN, Vec2::max);
    let empty = Scene::empty(framing(min, max + side, size));
    let mut scene = Scene { layout: Some(layout.clone()), seconds, ..empty };
    for (maze, (origin, state)) in maze.into_iter().cycle().zip(corners().zip(states)) {
        MazeInstance { layout, maze, origin, state, seconds }.add_to(&mut scene);
    }
    scene
}

/// The nearest camera that has all from `min` to `max` in its picture.
fn framing(min: Vec2, max: Vec2, size: Size) -> Camera {
    let (sine, cosine) = PITCH_DEGREES.to_radians().sin_cos();
    let half = (max - min) / 2.0 + 0.8;
    let pixels = size.to_vec2();
    let slope = (FIELD_OF_VIEW_DEGREES.to_radians() / 2.0).tan();
    let fits_down = half.y * sine / slope;
    let fits_across = half.x / (slope * pixels.x / pixels.y) + half.y * cosine;
    // The near edge looms larger, so the camera looks a little short of the middle.
    let middle = (min + max) / 2.0 + Vec2::Y * half.y * cosine * half.y / fits_down;
    let focus = Vec3::new(middle.x, 0.0, middle.y);
    let eye = focus + Vec3::new(0.0, sine, cosine) * fits_down.max(fits_across);
    Camera::looking(eye, focus, FIELD_OF_VIEW_DEGREES, size)
}

struct MazeInstance<'a> {
    layout: &'a ZoneLayout,
    maze: &'a Maze,
    origin: Vec2,
    state: &'a MazeState,
    seconds: f32,
}

impl MazeInstance<'_> {
    fn add_to(&self, scene: &mut Scene) {
        self.add_runner(scene);
        let models = &self.maze.models;
        let state = self.state;
        for tile in state.food.iter() {
            let piece = Piece { at: tile.as_vec2() + 0.5, way: Direction::Down };
            if !self.maze.plan.energizers.contains(tile) {
                scene.actors.push(self.actor(&models.biscuit, piece));
                continue;
            }
            let lantern = self.actor(&models.energizer, piece);
            let pulse = 1.0 + 0.15 * (self.seconds * 6.0).sin();
            scene.actors.push(Actor { scale: lantern.scale * pulse, ..lantern });
            scene.lights.push(glow(lantern.position, 4.5));
        }
        let is_warning = state.fright_ticks < WARNING_TICKS
            && (state.fright_ticks / BLINK_TICKS).is_multiple_of(2);
        for (own, (piece, mode)) in models.ghosts.iter().zip(state.ghosts) {
            let model = [own, &models.frightened, &models.eyes][mode as usize];
            scene.translucent_actors.push(Actor {
                pose: self.looped(model, AnimationState::Idle),
                flash: if is_warning && mode == GhostMode::Frightened { 0.7 } else { 0.0 },
                ..self.actor(model, piece)
            });
        }
    }

    fn add_runner(&self, scene: &mut Scene) {
        let model = &self.maze.models.runner;
        let state = self.state;
        let pose = match state.phase {
            Phase::Over => return,
            Phase::Caught => {
                let seconds = f32::from(state.phase_ticks) * TICK_SECONDS;
                let asset = self.asset(model);
                Pose::blend(
                    asset
                        .clip_for(AnimationState::Die)
                        .map(|clip| PoseLayer::at(&asset.model, clip, seconds)),
                )
            }
            _ if state.is_running => self.looped(model, AnimationState::Run),
            _ => self.looped(model, AnimationState::Idle),
        };
        let runner = Actor { pose, ..self.actor(model, state.runner) };
        scene.actors.push(runner);
        scene.lights.push(glow(runner.position, 3.5));
        add_blob(scene, runner.position, 0.45);
    }

    fn asset(&self, model: &Ref<ModelAsset>) -> &ModelAsset {
        &self.layout.pack().models[model]
    }

    fn looped(&self, model: &Ref<ModelAsset>, state: AnimationState) -> Pose {
        Pose::blend(looped(self.asset(model), state, self.seconds))
    }

    fn actor(&self, model: &Ref<ModelAsset>, Piece { at, way }: Piece) -> Actor {
        let position = self.origin + at;
        let ahead = way.to_vec2();
        let rotation = Quat::from_rotation_y(ahead.x.atan2(ahead.y));
        Actor::at_rest(
            model.index(),
            navigation::at_height(position, 0.0),
            rotation,
            self.asset(model).scale,
        )
    }
}

fn glow(feet: Vec3, radius: f32) -> PointLight {
    PointLight { position: feet + Vec3::Y * 1.4, radius, color: GLOW.to_vec3() }
}
