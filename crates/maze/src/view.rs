//! What a player in a maze sees, hears and reads.

use std::time::Instant;

use content::{Maze, Ref, Sound, ZoneLayout};
use glam::Vec2;
use render_node::{ComposedScene, HoldPolicy, ModeView, Viewpoint, clock_seconds};
use replica::{Avatar, Snapshot};

use crate::{GhostMode, MazeHud, MazeState, Phase, compose_mazes};

/// A [`render_node::ModeViewFactory`].
pub fn view(layout: &ZoneLayout) -> Option<Box<dyn ModeView>> {
    layout.zone().maze.as_ref().map(|_| Box::new(MazeView { last_heard: None }) as _)
}

struct MazeView {
    last_heard: Option<MazeState>,
}

impl ModeView for MazeView {
    fn compose(
        &mut self,
        snapshot: &Snapshot,
        viewpoint: &Viewpoint,
        now: Instant,
        _: HoldPolicy,
    ) -> Option<ComposedScene> {
        let (avatar, _) = snapshot.at_seat(viewpoint.seat)?;
        let time = snapshot.render_time(now);
        // Nothing predicts a runner, so its state is shown as early as it can be.
        let state = MazeState::at(avatar, time.plus(0.5));
        let seconds = clock_seconds(time);
        Some(compose_mazes(&avatar.layout, state.as_slice(), viewpoint.size, seconds).into())
    }

    /// A maze is always seen from the south.
    fn fixed_yaw(&self) -> Option<f32> {
        Some(0.0)
    }

    fn hud(&self, avatar: &Avatar) -> Option<serde_json::Value> {
        let MazeState { score, lives, level, food, phase, .. } = MazeState::newest(avatar)?;
        let best = avatar.high_scores.clone();
        let hud = MazeHud { score, lives, level, biscuits_left: food.count(), phase, best };
        serde_json::to_value(hud).ok()
    }

    fn play_sounds(&mut self, avatar: &Avatar, play: &mut dyn FnMut(usize, Vec2)) {
        let before = std::mem::replace(&mut self.last_heard, MazeState::newest(avatar));
        let Some((maze, now)) = avatar.layout.zone().maze.as_ref().zip(self.last_heard) else {
            return;
        };
        let before = before.unwrap_or(MazeState { phase: Phase::Over, ..now });
        let aside = Vec2::X * (now.runner.at.x / maze.plan.size.x as f32 - 0.5) * 4.0;
        maze_sounds(maze, &before, &now).for_each(|sound| play(sound.index(), aside));
    }
}

/// The sounds of what has happened between two states.
fn maze_sounds<'a>(
    maze: &'a Maze,
    before: &MazeState,
    now: &MazeState,
) -> impl Iterator<Item = &'a Ref<Sound>> + use<'a> {
    let beaten = |state: &MazeState| {
        state.ghosts.iter().filter(|(_, mode)| *mode == GhostMode::Beaten).count()
    };
    let sounds = &maze.sounds;
    let began = |phase| now.phase == phase && before.phase != phase;
    let events = [
        (&sounds.ready, began(Phase::Ready)),
        (&sounds.biscuit, now.food.count() < before.food.count()),
        (&sounds.energizer, now.fright_ticks > before.fright_ticks),
        (&sounds.ghost, beaten(now) > beaten(before)),
        (&sounds.caught, began(Phase::Caught)),
        (&sounds.cleared, began(Phase::Cleared)),
    ];
    events.into_iter().filter_map(|(sound, happened)| sound.as_ref().filter(|_| happened))
}
