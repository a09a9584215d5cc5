//! A game in a maze, as the world tells it to a node and a node to its page.
//!
//! Places are in tiles from the maze's north-west corner, so a tile's centre has a half in each part.

use glam::{IVec2, Vec2};
use serde::{Deserialize, Serialize};

use crate::limits::MAZE_TILES;

pub const GHOSTS: usize = 4;

/// In the order in which a ghost prefers them when they are equally good.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Way {
    Up,
    Left,
    Down,
    Right,
}

impl Way {
    pub const ALL: [Self; 4] = [Self::Up, Self::Left, Self::Down, Self::Right];

    pub fn step(self) -> IVec2 {
        [IVec2::NEG_Y, IVec2::NEG_X, IVec2::Y, IVec2::X][self as usize]
    }

    pub fn direction(self) -> Vec2 {
        self.step().as_vec2()
    }

    pub fn back(self) -> Self {
        Self::ALL[(self as usize + 2) % 4]
    }
}

/// A set of tiles: one word for each row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tiles(pub [u32; MAZE_TILES]);

impl Tiles {
    pub fn contains(&self, tile: IVec2) -> bool {
        let row = self.0.get(tile.y as usize);
        row.and_then(|row| row.checked_shr(tile.x as u32)).is_some_and(|bits| bits & 1 == 1)
    }

    /// Says whether it was there.
    pub fn remove(&mut self, tile: IVec2) -> bool {
        let was_there = self.contains(tile);
        if was_there {
            self.0[tile.y as usize] ^= 1 << tile.x;
        }
        was_there
    }

    pub fn count(&self) -> u32 {
        self.0.iter().map(|row| row.count_ones()).sum()
    }

    /// Row by row.
    pub fn iter(&self) -> impl Iterator<Item = IVec2> {
        let side = MAZE_TILES as i32;
        (0..side * side)
            .map(move |index| IVec2::new(index % side, index / side))
            .filter(|tile| self.contains(*tile))
    }
}

impl FromIterator<IVec2> for Tiles {
    fn from_iter<I: IntoIterator<Item = IVec2>>(tiles: I) -> Self {
        let mut set = Self::default();
        tiles.into_iter().for_each(|tile| set.0[tile.y as usize] |= 1 << tile.x);
        set
    }
}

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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HighScore {
    pub name: String,
    pub score: u32,
    pub level: u16,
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
