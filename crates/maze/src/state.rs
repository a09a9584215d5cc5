//! A game in a maze, as the world tells it to a node and a node to its page.
//!
//! Places are in tiles from the maze's north-west corner, so a tile's centre has a half in each part.

use glam::{IVec2, Vec2};
use serde::{Deserialize, Serialize};

use crate::limits::MAZE_TILES;

pub const GHOSTS: usize = 4;






#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Ready,
    Playing,
    Caught,
    Cleared,
    Over,
}

impl Phase {
    pub const ALL: [Self; 5] =
        [Self::Ready, Self::Playing, Self::Caught, Self::Cleared, Self::Over];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mood {
    Dangerous,
    Frightened,
    /// Caught, and on its way to the prison.
    Beaten,
}

impl Mood {
    pub const ALL: [Self; 3] = [Self::Dangerous, Self::Frightened, Self::Beaten];
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Piece {
    pub at: Vec2,
    pub way: Way,
}

/// All of a game at one tick, so that losing one loses nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Board {
    pub phase: Phase,
    /// Ticks since the phase began, as far as 16 bits count.
    pub phase_ticks: u16,
    /// Ticks for which ghosts stay frightened.
    pub fright_ticks: u16,
    pub score: u32,
    pub level: u16,
    pub lives: u8,
    pub runner: Piece,
    pub is_running: bool,
    pub ghosts: [(Piece, Mood); GHOSTS],
    /// The biscuits and energizers that are left.
    pub food: Tiles,
}


/// What a page shows of a game.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ArcadeCard {
    pub score: u32,
    pub lives: u8,
    pub level: u16,
    pub biscuits_left: u32,
    pub phase: Phase,
    /// The highest first.
    pub best: std::sync::Arc<[HighScore]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ArcadeRequest {
    /// A new game, once the last is over.
    Again,
    Leave,
}
