//! Steering the runner, which keeps going until a wall and takes a held turn at the first opening.

use content::{Direction, MazeGrid};
use glam::{IVec2, Vec2};
use protocol::TICK_SECONDS;

/// Ticks for which a turn counts as held after it is let go, so that a tap works and a lost input
/// costs no turn.
const TURN_BUFFER_TICKS: u8 = 8;

/// The share of its distance from its lane's middle that the runner makes up in a tick. Any more
/// would overshoot when physics answers late.
const CENTRING: f32 = 0.5;

#[derive(Clone, Debug)]
pub(super) struct MazeRunner {
    pub(super) at: Vec2,
    pub(super) way: Direction,
    /// Tiles a second, for physics to carry out.
    pub(super) velocity: Vec2,
    /// Counts the times that it was put somewhere instead of running there.
    pub(super) placements: u8,
    /// The tile in which it last turned.
    lane: IVec2,
    wish: (Vec2, u8),
}

impl MazeRunner {
    pub(super) fn at_start(plan: &MazeGrid, placements: u8) -> Self {
        Self {
            at: plan.start.as_vec2() + 0.5,
            way: plan.exits(plan.start).next().map_or(Direction::Left, |(way, _)| way),
            velocity: Vec2::ZERO,
            placements,
            lane: plan.start,
            wish: (Vec2::ZERO, 0),
        }
    }

    pub(super) fn tile(&self) -> IVec2 {
        self.at.floor().as_ivec2()
    }

    /// Goes where physics says, and through a tunnel if that is past an edge.
    pub(super) fn follow(&mut self, plan: &MazeGrid, at: Vec2) {
        let wrapped = at.rem_euclid(plan.size.as_vec2());
        let is_sound = plan.corridors.contains(wrapped.floor().as_ivec2());
        self.placements = self.placements.wrapping_add((wrapped != at || !is_sound).into());
        if is_sound {
            self.at = wrapped;
        }
    }

    pub(super) fn hold(&mut self, held: Vec2) {
        self.wish = match self.wish {
            _ if held.length() > 0.3 => (held, TURN_BUFFER_TICKS),
            (wish, ticks @ 1..) => (wish, ticks - 1),
            _ => (Vec2::ZERO, 0),
        };
    }

    pub(super) fn steer(&mut self, plan: &MazeGrid, speed: f32) {
        let tile = self.tile();
        let (wish, _) = self.wish;
        let is_wished = |way: Direction| wish.dot(way.to_vec2()) > 0.6 * wish.abs().max_element();
        // With two keys down it would otherwise turn to and fro in one crossing.
        let has_just_turned = self.lane == tile && is_wished(self.way);
        let turn = plan.exits(tile).find(|(way, _)| *way != self.way && is_wished(*way));
        if let Some((way, _)) = turn.filter(|_| !has_just_turned) {
            self.way = way;
            self.lane = tile;
        }
        let ahead = self.way.to_vec2();
        let across = self.way.to_vec2().perp();
        let short_of = |tile: IVec2| (tile.as_vec2() + 0.5 - self.at) / TICK_SECONDS;
        let onwards = match plan.neighbour(tile, self.way) {
            Some(_) => speed,
            None => short_of(tile).dot(ahead).clamp(0.0, speed),
        };
        let inwards = (short_of(self.lane).dot(across) * CENTRING).clamp(-speed, speed);
        self.velocity = ahead * onwards + across * inwards;
    }
}
