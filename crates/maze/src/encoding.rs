//! A game in a maze, as a private record.

use glam::Vec2;

use super::encoding::Record;
use crate::{
    Malformed,
    arcade::{Board, GHOSTS, Mood, Phase, Piece, Tiles, Way},
    limits::MAZE_TILES,
    wire::Bytes,
};

const STEPS_PER_TILE: f32 = 256.0;

fn choice<T: Copy>(all: &[T], bytes: &mut Bytes) -> Result<T, Malformed> {
    all.get(usize::from(bytes.u8()?)).copied().ok_or(Malformed)
}

impl Record for Piece {
    fn size(&self) -> usize {
        5
    }

    fn write(&self, out: &mut Vec<u8>) {
        for along in (self.at * STEPS_PER_TILE).round().to_array() {
            out.extend((along as i16).to_le_bytes());
        }
        out.push(self.way as u8);
    }

    fn read(bytes: &mut Bytes) -> Result<Self, Malformed> {
        let steps = [bytes.u16()?, bytes.u16()?].map(|steps| f32::from(steps.cast_signed()));
        Ok(Self { at: Vec2::from(steps) / STEPS_PER_TILE, way: choice(&Way::ALL, bytes)? })
    }
}

impl Record for Board {
    fn size(&self) -> usize {
        13 + self.runner.size() * (1 + GHOSTS) + GHOSTS + 4 * MAZE_TILES
    }

    fn write(&self, out: &mut Vec<u8>) {
        self.runner.write(out);
        for (piece, mood) in &self.ghosts {
            piece.write(out);
            out.push(*mood as u8);
        }
        out.extend(self.food.0.iter().flat_map(|row| row.to_le_bytes()));
        out.extend([self.phase as u8, self.lives, self.is_running.into()]);
        out.extend(
            [self.phase_ticks, self.fright_ticks, self.level].map(u16::to_le_bytes).concat(),
        );
        out.extend(self.score.to_le_bytes());
    }

    fn read(bytes: &mut Bytes) -> Result<Self, Malformed> {
        let runner = Piece::read(bytes)?;
        let mut ghosts = [(runner, Mood::Dangerous); GHOSTS];
        let mut food = Tiles::default();
        for ghost in &mut ghosts {
            *ghost = (Piece::read(bytes)?, choice(&Mood::ALL, bytes)?);
        }
        for row in &mut food.0 {
            *row = bytes.u32()?;
        }
        Ok(Self {
            runner,
            ghosts,
            food,
            phase: choice(&Phase::ALL, bytes)?,
            lives: bytes.u8()?,
            is_running: choice(&[false, true], bytes)?,
            phase_ticks: bytes.u16()?,
            fright_ticks: bytes.u16()?,
            level: bytes.u16()?,
            score: bytes.u32()?,
        })
    }
}
