//! One player's game: its phases, modes, levels and score.

use bevy_ecs::prelude::*;
use content::{GHOSTS, Maze, MazeRules, Tiles};
use glam::Vec2;
use protocol::ticks_in;

use super::{
    ghost::{Ghost, GhostKind, GhostSenses},
    runner::MazeRunner,
};
use crate::{GhostMode, MazeState, Phase, Piece};

/// Ticks for which play waits before a life, and after one or a level.
pub(super) const PAUSE_TICKS: u32 = 55;

const TOUCH_TILES: f32 = 0.7;

/// Each level makes up a tenth of what it lacks of this many times the first one's speed.
const TOP_SPEED: f32 = 1.6;

#[derive(Component, Clone, Debug)]
pub(super) struct Game {
    pub(super) phase: Phase,
    pub(super) score: u32,
    pub(super) level: u16,
    /// Whether the score has gone to the leaderboard.
    pub(super) is_submitted: bool,
    pub(super) lives: u8,
    pub(super) runner: MazeRunner,
    pub(super) ghosts: [Ghost; GHOSTS],
    pub(super) food: Tiles,
    /// Speeds, as a multiple of the first level's.
    pub(super) speed: f32,
    phase_ticks: u32,
    /// Ticks of this life in which no ghost was frightened, by which the modes take turns.
    hunt_ticks: u32,
    fright_ticks: u16,
    /// Ghosts that the last energizer has caught.
    catches: u8,
}

impl Game {
    pub(super) fn new(maze: &Maze) -> Self {
        Self {
            phase: Phase::Ready,
            score: 0,
            level: 1,
            is_submitted: false,
            lives: maze.rules.lives,
            runner: MazeRunner::at_start(&maze.plan, 0),
            ghosts: GhostKind::ALL.map(|kind| Ghost::new(kind, &maze.plan)),
            food: maze.plan.food,
            speed: 1.0,
            phase_ticks: 0,
            hunt_ticks: 0,
            fright_ticks: 0,
            catches: 0,
        }
    }

    /// A new game, if this one is over.
    pub(super) fn again(&mut self, maze: &Maze) {
        if self.phase == Phase::Over {
            *self = self.lined_up(maze);
        }
    }

    /// `held` is the direction that the player holds.
    pub(super) fn step(&mut self, maze: &Maze, held: Vec2, rng: &mut fastrand::Rng) {
        self.phase_ticks = self.phase_ticks.saturating_add(1);
        self.runner.hold(held);
        let Self { score, level, lives, food, speed, .. } = *self;
        match self.phase {
            Phase::Playing => self.play(maze, rng),
            Phase::Over => {}
            _ if self.phase_ticks < PAUSE_TICKS => {}
            Phase::Ready => self.begin(Phase::Playing),
            Phase::Caught if lives == 0 => self.begin(Phase::Over),
            Phase::Caught => {
                *self = Self { score, level, lives, food, speed, ..self.lined_up(maze) }
            }
            Phase::Cleared => {
                let level = level.saturating_add(1);
                let speed = speed + (TOP_SPEED - speed) / 10.0;
                *self = Self { score, level, lives, speed, ..self.lined_up(maze) };
            }
        }
    }

    pub(super) fn state(&self, maze: &Maze) -> MazeState {
        MazeState {
            phase: self.phase,
            phase_ticks: self.phase_ticks.try_into().unwrap_or(u16::MAX),
            fright_ticks: self.fright_ticks,
            score: self.score,
            level: self.level,
            lives: self.lives,
            runner: Piece { at: self.runner.at, way: self.runner.way },
            is_running: self.runner.velocity.length() > 0.5,
            ghosts: self.ghosts.map(|ghost| (ghost.piece(&maze.plan), ghost.mode)),
            food: self.food,
        }
    }

    pub(super) fn is_scattering(&self, rules: &MazeRules) -> bool {
        let [scatter, chase] = [rules.scatter, rules.chase].map(|time| u32::from(ticks_in(time)));
        self.hunt_ticks % (scatter + chase) < scatter
    }

    /// A new game whose runner takes over from this one's.
    fn lined_up(&self, maze: &Maze) -> Self {
        let runner = MazeRunner::at_start(&maze.plan, self.runner.placements.wrapping_add(1));
        Self { runner, ..Self::new(maze) }
    }

    fn begin(&mut self, phase: Phase) {
        self.phase = phase;
        self.phase_ticks = 0;
        self.runner.velocity = Vec2::ZERO;
    }

    fn play(&mut self, maze: &Maze, rng: &mut fastrand::Rng) {
        let Maze { plan, rules, .. } = maze;
        self.runner.steer(plan, rules.runner_speed * self.speed);
        self.run_clocks();
        self.eat(maze);
        let senses = GhostSenses {
            runner: self.runner.tile(),
            facing: self.runner.way,
            hunter: self.ghosts[0].tile,
            is_scattering: self.is_scattering(rules),
        };
        let mut is_caught = false;
        for ghost in &mut self.ghosts {
            ghost.step(plan, senses, rules.ghost_speed * self.speed, rng);
            match ghost.mode {
                _ if ghost.piece(plan).at.distance(self.runner.at) > TOUCH_TILES => {}
                GhostMode::Dangerous => is_caught = true,
                GhostMode::Frightened => {
                    let points = u32::from(rules.points.ghost) << self.catches;
                    self.score = self.score.saturating_add(points);
                    self.catches += 1;
                    ghost.mode = GhostMode::Beaten;
                }
                GhostMode::Beaten => {}
            }
        }
        if self.food.count() == 0 {
            self.begin(Phase::Cleared);
        } else if is_caught {
            self.lives -= 1;
            self.begin(Phase::Caught);
        }
    }

    fn run_clocks(&mut self) {
        match self.fright_ticks {
            0 => self.hunt_ticks = self.hunt_ticks.wrapping_add(1),
            1 => self.change_modes(GhostMode::Frightened, GhostMode::Dangerous),
            _ => {}
        }
        self.fright_ticks = self.fright_ticks.saturating_sub(1);
    }

    fn eat(&mut self, Maze { plan, rules, .. }: &Maze) {
        let tile = self.runner.tile();
        if !self.food.remove(tile) {
            return;
        }
        let mut points = rules.points.biscuit;
        if plan.energizers.contains(tile) {
            points = rules.points.energizer;
            self.catches = 0;
            self.fright_ticks = (f32::from(ticks_in(rules.fright)) / self.speed).ceil() as u16;
            self.change_modes(GhostMode::Dangerous, GhostMode::Frightened);
        }
        self.score = self.score.saturating_add(points.into());
    }

    fn change_modes(&mut self, from: GhostMode, to: GhostMode) {
        self.ghosts.iter_mut().filter(|ghost| ghost.mode == from).for_each(|ghost| ghost.mode = to);
    }
}
