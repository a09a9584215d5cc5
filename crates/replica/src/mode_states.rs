//! A session's game in a maze: its last few boards, and the table of high scores.

use std::{collections::VecDeque, sync::Arc};

use protocol::{
    Tick,
    arcade::{Board, HighScore, Piece},
};

use crate::Moment;

const KEPT_BOARDS: usize = 6;

/// Nothing runs this far between two boards, so it went through a tunnel or back to its start.
const LEAP_TILES: f32 = 3.0;

#[derive(Clone, Debug, Default)]
pub struct Arcade {
    /// The newest first.
    boards: VecDeque<(Tick, Board)>,
    pub best: Arc<[HighScore]>,
}

impl Arcade {
    pub(crate) fn take(&mut self, board: Board, tick: Tick) {
        if self.boards.front().is_none_or(|(newest, _)| tick.since(*newest) > 0) {
            self.boards.truncate(KEPT_BOARDS - 1);
            self.boards.push_front((tick, board));
        }
    }

    pub fn newest(&self) -> Option<&Board> {
        Some(&self.boards.front()?.1)
    }

    /// The board with its pieces between the ticks around `time`.
    pub fn at(&self, time: Moment) -> Option<Board> {
        let past = self.boards.iter().position(|(tick, _)| time.since(*tick) >= 0.0);
        let index = past.or(self.boards.len().checked_sub(1))?;
        let (then, mut board) = self.boards[index];
        let (next, later) = self.boards[index.saturating_sub(1)];
        let share = (time.since(then) / next.since(then).max(1) as f32).clamp(0.0, 1.0);
        let advance = |piece: &mut Piece, later: Piece| {
            if piece.at.distance(later.at) < LEAP_TILES {
                piece.at = piece.at.lerp(later.at, share);
            }
        };
        advance(&mut board.runner, later.runner);
        for ((ghost, _), (later, _)) in board.ghosts.iter_mut().zip(later.ghosts) {
            advance(ghost, later);
        }
        Some(board)
    }
}
