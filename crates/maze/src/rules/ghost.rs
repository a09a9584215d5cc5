//! The four ghosts, after section 4.3 of "The Pacman Benchmark" by Antonín Šmíd.
//!
//! None plans a path. Each chooses at every tile the way that ends nearest its target.

use content::{Direction, GHOSTS, MazeGrid};
use fastrand::Rng;
use glam::{IVec2, Vec2};
use protocol::TICK_SECONDS;

use crate::{GhostMode, Piece};

/// Ticks between two ghosts' leaving the prison, and that a caught one stays there.
const PRISON_TICKS: u16 = 100;

/// The share of the way between its cell and the gate that a ghost floats in a tick.
const FLOAT: f32 = 0.04;

/// Tiles within which the shy ghost loses its nerve.
const SHY_TILES: i32 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum GhostKind {
    Hunter,
    Ambusher,
    Flanker,
    Shy,
}

/// What a ghost knows when it chooses.
#[derive(Clone, Copy)]
pub(super) struct GhostSenses {
    pub(super) runner: IVec2,
    pub(super) facing: Direction,
    pub(super) hunter: IVec2,
    pub(super) is_scattering: bool,
}

impl GhostKind {
    pub(super) const ALL: [Self; GHOSTS] = [Self::Hunter, Self::Ambusher, Self::Flanker, Self::Shy];

    /// The tile that a ghost `at` another aims for, which need be no corridor.
    pub(super) fn target(self, at: IVec2, senses: GhostSenses, plan: &MazeGrid) -> IVec2 {
        let ahead = |tiles: i32| senses.runner + senses.facing.step() * tiles;
        let corner = [IVec2::X, IVec2::ZERO, IVec2::ONE, IVec2::Y][self as usize] * (plan.size - 1);
        match self {
            _ if senses.is_scattering => corner,
            Self::Hunter => senses.runner,
            Self::Ambusher if senses.facing == Direction::Up => {
                ahead(5) + Direction::Left.step() * 5
            }
            Self::Ambusher => ahead(5),
            Self::Flanker => ahead(3) * 2 - senses.hunter,
            Self::Shy if at.distance_squared(senses.runner) > SHY_TILES.pow(2) => senses.runner,
            Self::Shy => corner,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Ghost {
    pub(super) kind: GhostKind,
    pub(super) mode: GhostMode,
    /// It is `along` of the way from the middle of this tile to the next.
    pub(super) tile: IVec2,
    pub(super) way: Direction,
    along: f32,
    /// From 0, at the gate or abroad, to 1, in its cell.
    pub(super) depth: f32,
    prison_ticks: u16,
}

impl Ghost {
    /// The first starts at the gate, and the others leave the prison in turn.
    pub(super) fn new(kind: GhostKind, plan: &MazeGrid) -> Self {
        Self {
            kind,
            mode: GhostMode::Dangerous,
            tile: plan.gate,
            way: plan.exits(plan.gate).next().map_or(Direction::Left, |(way, _)| way),
            along: 0.0,
            depth: f32::from(kind != GhostKind::Hunter),
            prison_ticks: PRISON_TICKS * kind as u16,
        }
    }

    pub(super) fn piece(&self, plan: &MazeGrid) -> Piece {
        let abroad = self.tile.as_vec2() + 0.5 + self.way.to_vec2() * self.along;
        let aside = [0.0, 0.0, -1.0, 1.0][self.kind as usize] * plan.prison.size().x / 3.0;
        let at = abroad.lerp(plan.prison.centre() + Vec2::X * aside, self.depth);
        let way = if self.depth > 0.0 { Direction::Down } else { self.way };
        Piece { at: at.rem_euclid(plan.size.as_vec2()), way }
    }

    /// `speed` is that of a dangerous ghost, in tiles a second.
    pub(super) fn step(&mut self, plan: &MazeGrid, senses: GhostSenses, speed: f32, rng: &mut Rng) {
        if self.mode == GhostMode::Beaten && self.tile == plan.gate {
            self.depth += FLOAT;
            self.along = 0.0;
            if self.depth >= 1.0 {
                *self =
                    Self { depth: 1.0, prison_ticks: PRISON_TICKS, ..Self::new(self.kind, plan) };
            }
        } else if self.prison_ticks > 0 {
            self.prison_ticks -= 1;
        } else if self.depth > 0.0 {
            self.depth = (self.depth - FLOAT).max(0.0);
        } else {
            self.along += speed * [1.0, 0.55, 1.8][self.mode as usize] * TICK_SECONDS;
            if self.along >= 1.0 {
                self.tile = plan.wrapped(self.tile + self.way.step());
                self.along -= 1.0;
                self.way = self.choose(plan, senses, rng);
            }
        }
    }

    /// Never back. A plan has no dead ends, so there is always another way.
    pub(super) fn choose(&self, plan: &MazeGrid, senses: GhostSenses, rng: &mut Rng) -> Direction {
        let onwards = plan.exits(self.tile).filter(|(way, _)| *way != self.way.opposite());
        let target = self.kind.target(self.tile, senses, plan);
        let cost = |(way, next): &(Direction, IVec2)| match self.mode {
            GhostMode::Dangerous => (self.tile + way.step()).distance_squared(target),
            GhostMode::Frightened => rng.i32(..),
            // Distance alone could keep it circling for ever.
            GhostMode::Beaten => plan.steps_to_gate(*next).into(),
        };
        onwards.min_by_key(cost).map_or(self.way, |(way, _)| way)
    }
}
