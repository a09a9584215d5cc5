//! A game in a maze, as the world tells it to a node and a node to its page.
//!
//! Positions are in tiles from the maze's north-west corner, so a tile's centre has a half in each part.

use std::sync::Arc;

use content::{Direction, GHOSTS, Tiles};
use glam::Vec2;
use protocol::play::HighScore;
use replica::{Avatar, TickTime};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Ready,
    Playing,
    Caught,
    Cleared,
    Over,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum GhostMode {
    Dangerous,
    Frightened,
    /// Caught, and on its way to the prison.
    Beaten,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    pub at: Vec2,
    pub way: Direction,
}

/// All of a game at one tick, so that losing one loses nothing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct MazeState {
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
    pub ghosts: [(Piece, GhostMode); GHOSTS],
    /// The biscuits and energizers that are left.
    pub food: Tiles,
}

/// What a page shows of a game.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct MazeHud {
    pub score: u32,
    pub lives: u8,
    pub level: u16,
    pub biscuits_left: u32,
    pub phase: Phase,
    /// The highest first.
    pub best: Arc<[HighScore]>,
}

impl MazeState {
    /// As it goes down the state link, in a few hundred bytes.
    pub(crate) fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("a state is plain data")
    }

    pub(crate) fn decode(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }

    /// The last that reached a player's replica.
    pub fn newest(avatar: &Avatar) -> Option<Self> {
        Self::decode(avatar.mode_states.newest()?)
    }

    /// With its pieces between the ticks around `time`.
    pub fn at(avatar: &Avatar, time: TickTime) -> Option<Self> {
        /// Nothing runs this far between two states, so it went through a tunnel or back to its start.
        const TELEPORT_TILES: f32 = 3.0;
        let around = avatar.mode_states.around(time)?;
        let mut state = Self::decode(around.earlier)?;
        let later = Self::decode(around.later)?;
        let advance = |piece: &mut Piece, later: Piece| {
            if piece.at.distance(later.at) < TELEPORT_TILES {
                piece.at = piece.at.lerp(later.at, around.fraction);
            }
        };
        advance(&mut state.runner, later.runner);
        for ((ghost, _), (later, _)) in state.ghosts.iter_mut().zip(later.ghosts) {
            advance(ghost, later);
        }
        Some(state)
    }
}
