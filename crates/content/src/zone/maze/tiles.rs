//! A maze's grid: directions, and sets of tiles.

use glam::{IVec2, Vec2};
use serde::{Deserialize, Serialize};

/// Tiles along a maze's side. A row is one 32-bit word, and the whole fits one picture.
pub const MAZE_TILES: usize = 32;

pub const GHOSTS: usize = 4;

/// In the order in which a ghost prefers them when they are equally good.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Up,
    Left,
    Down,
    Right,
}

impl Direction {
    pub const ALL: [Self; 4] = [Self::Up, Self::Left, Self::Down, Self::Right];

    pub fn step(self) -> IVec2 {
        [IVec2::NEG_Y, IVec2::NEG_X, IVec2::Y, IVec2::X][self as usize]
    }

    pub fn to_vec2(self) -> Vec2 {
        self.step().as_vec2()
    }

    pub fn opposite(self) -> Self {
        Self::ALL[(self as usize + 2) % 4]
    }
}

/// A set of tiles: one word for each row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
        let tiles = (0..side * side).map(move |index| IVec2::new(index % side, index / side));
        tiles.filter(|tile| self.contains(*tile))
    }
}

impl FromIterator<IVec2> for Tiles {
    fn from_iter<I: IntoIterator<Item = IVec2>>(tiles: I) -> Self {
        let mut set = Self::default();
        tiles.into_iter().for_each(|tile| set.0[tile.y as usize] |= 1 << tile.x);
        set
    }
}
