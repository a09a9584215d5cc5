//! One entity as a replica knows it: its last few positions to interpolate, and what it did lately.

use std::{
    f32::consts::{PI, TAU},
    sync::OnceLock,
};

use glam::Vec3;
use navigation::Space;
use protocol::{
    Cell, EntityId, Facing, Tick,
    frame::{Appearance, Effect, EffectKind, EntitySpawn, Motion, Status},
    limits::FAR_TICKS,
};

use crate::TickTime;

/// A longer gap between two positions was a rest, and a shorter one was probably a lost datagram.
pub(crate) const LOST_TICKS: i32 = 3;

/// Nothing walks or flies this far between two positions, so it was a teleport.
const TELEPORT_METRES: f32 = 6.0;

/// Ticks in which a character breaks into a run, or comes to a stand.
const STRIDE_TICKS: f32 = 4.0;

/// How far `time` is from one sample towards the next, which is `metres_squared` away.
#[inline]
pub(crate) fn lerp_fraction(from: Tick, to: Tick, metres_squared: f32, time: TickTime) -> f32 {
    if metres_squared > TELEPORT_METRES.powi(2) {
        return 0.0;
    }
    let gap = to.since(from);
    let span = if (1..=LOST_TICKS).contains(&gap) { gap as f32 } else { 1.0 };
    (1.0 + time.since(to) / span).clamp(0.0, 1.0)
}

/// The shorter way round, in radians.
#[inline]
fn turn_between(from: f32, to: f32) -> f32 {
    (to - from + PI).rem_euclid(TAU) - PI
}

#[derive(Clone, Copy, Debug)]
struct MotionSample {
    tick: Tick,
    position: Vec3,
    facing: Facing,
}

/// Health that an entity lost or gained in one tick.
#[derive(Clone, Copy, Debug)]
pub struct HealthChange {
    pub tick: Tick,
    /// Negative for damage.
    pub change: i32,
    pub source: Option<EntityId>,
}

#[derive(Clone, Debug)]
pub struct Entity {
    pub id: EntityId,
    pub appearance: Appearance,
    pub status: Status,
    /// The tick in which this replica first knew of it.
    pub appeared: Tick,
    /// The tick in which it left its region. It lingers so that it can be drawn up to then.
    pub gone: Option<Tick>,
    /// The tick in which it was seen to die, while it is dead.
    pub died: Option<Tick>,
    /// Its last skill: when, and which.
    pub last_skill: Option<(Tick, u8)>,
    /// The one before that, whose animation may not have ended.
    pub earlier_skill: Option<(Tick, u8)>,
    pub last_emote: Option<(Tick, u8)>,
    /// The last one at whom it aimed a skill.
    pub target: Option<EntityId>,
    /// The newest first.
    pub health_changes: [Option<HealthChange>; 3],
    pub(crate) cell: Cell,
    /// The first and the last tick of its latest walk.
    walk: Option<[Tick; 2]>,
    is_airborne: OnceLock<bool>,
    status_tick: Tick,
    appearance_tick: Tick,
    /// The newest first.
    samples: [MotionSample; 4],
}

impl Entity {
    pub(crate) fn new(arrival: &EntitySpawn, cell: Cell, tick: Tick) -> Self {
        let Motion { id, spot, facing } = arrival.motion;
        Self {
            id,
            appearance: arrival.appearance.clone(),
            status: arrival.status,
            appeared: tick,
            gone: None,
            died: None,
            last_skill: None,
            earlier_skill: None,
            last_emote: None,
            target: None,
            health_changes: [None; 3],
            cell,
            walk: None,
            is_airborne: OnceLock::new(),
            status_tick: tick,
            appearance_tick: tick,
            samples: [MotionSample { tick, position: spot.within(cell), facing }; 4],
        }
    }

    /// The newest position known.
    #[inline]
    pub fn position(&self) -> Vec3 {
        self.samples[0].position
    }

    pub fn facing(&self) -> Facing {
        self.samples[0].facing
    }

    /// Whether this is a character that is alive and still there.
    #[inline]
    pub fn is_alive(&self) -> bool {
        self.gone.is_none() && self.status.health > 0 && self.appearance.kind.is_character()
    }

    /// The position, and the facing in radians, between the ticks around `time`.
    pub fn pose_at(&self, time: TickTime) -> (Vec3, f32) {
        let Some(index) = self.samples.iter().position(|sample| time.since(sample.tick) >= 0.0)
        else {
            return (self.samples[3].position, self.samples[3].facing.radians());
        };
        let from = self.samples[index];
        let to = self.samples[index.saturating_sub(1)];
        let step = from.position.distance_squared(to.position);
        let fraction = lerp_fraction(from.tick, to.tick, step, time);
        let turn = turn_between(from.facing.radians(), to.facing.radians());
        (from.position.lerp(to.position, fraction), from.facing.radians() + turn * fraction)
    }

    /// Whether it is on its way somewhere at `time`.
    pub fn is_moving_at(&self, time: TickTime) -> bool {
        let (before, _) = self.pose_at(time.plus(-0.9));
        let (after, _) = self.pose_at(time.plus(0.4));
        before != after
    }

    /// At its newest position. It is found once, for all views.
    pub fn is_airborne(&self, space: &Space) -> bool {
        const STEP_METRES: f32 = 0.4;
        let has_floor =
            || space.floor_below(self.position() + Vec3::Y * STEP_METRES, STEP_METRES * 1.5);
        *self.is_airborne.get_or_init(|| has_floor().is_none())
    }

    /// From 0 for standing to 1 for running, which takes a few ticks either way.
    pub fn stride_at(&self, time: TickTime) -> f32 {
        let Some([first, last]) = self.walk else { return 0.0 };
        ((time.since(first) + 1.0) / STRIDE_TICKS)
            .min(1.0 - time.since(last) / STRIDE_TICKS)
            .clamp(0.0, 1.0)
    }

    /// Dead reckoning, for one whose positions are many ticks apart. Each new position takes over
    /// from the last prediction smoothly.
    pub(crate) fn reckoned_pose_at(&self, time: TickTime) -> (Vec3, f32) {
        let [newest, older] = [0, 1].map(|index| {
            let sample = self.samples[index];
            sample.position
                + self.step_before(index) * time.since(sample.tick).min(FAR_TICKS as f32 + 2.0)
        });
        let is_teleport = newest.distance(older) > TELEPORT_METRES;
        let share = ((time.since(self.moved_at()) + 2.0) / FAR_TICKS as f32).clamp(0.0, 1.0);
        let [to, from] = [0, 1].map(|index| self.samples[index].facing.radians());
        (
            older.lerp(newest, if is_teleport { 1.0 } else { share }),
            from + turn_between(from, to) * share,
        )
    }

    /// How far it moved in each tick up to one of its samples.
    pub(crate) fn step_before(&self, index: usize) -> Vec3 {
        let [to, from] = [self.samples[index], self.samples[index + 1]];
        let way = to.position - from.position;
        if way.length() > TELEPORT_METRES {
            Vec3::ZERO
        } else {
            way / to.tick.since(from.tick).max(1) as f32
        }
    }

    /// As it is at `tick`, to be reckoned from there.
    pub(crate) fn last_seen(&self, tick: Tick) -> Self {
        let is_resting = tick.since(self.moved_at()) > LOST_TICKS;
        let samples =
            if is_resting { [MotionSample { tick, ..self.samples[0] }; 4] } else { self.samples };
        Self { samples, gone: None, ..self.clone() }
    }

    pub(crate) fn moved_at(&self) -> Tick {
        self.samples[0].tick
    }

    /// Takes a position, unless something newer is known. Says whether it did.
    #[inline]
    pub(crate) fn apply_motion(&mut self, motion: &Motion, cell: Cell, tick: Tick) -> bool {
        let age = tick.since(self.moved_at());
        // Having left a region says nothing about what another region reports.
        if age < 0 || (cell == self.cell && self.gone.is_some_and(|gone| tick.since(gone) <= 0)) {
            return false;
        }
        if age > 0 {
            self.samples.copy_within(..3, 1);
        }
        let position = motion.spot.within(cell);
        if position != self.samples[1].position {
            let ongoing = self.walk.filter(|[_, last]| tick.since(*last) <= LOST_TICKS);
            self.walk = Some([ongoing.map_or(tick, |[first, _]| first), tick]);
        }
        self.samples[0] = MotionSample { tick, position, facing: motion.facing };
        self.is_airborne.take();
        self.cell = cell;
        self.gone = None;
        true
    }

    pub(crate) fn apply_status(&mut self, status: Status, tick: Tick) {
        if tick.since(self.status_tick) >= 0 {
            self.died = match (self.status.health, status.health) {
                (1.., 0) => Some(tick),
                (0, 0) => self.died,
                _ => None,
            };
            self.status = status;
            self.status_tick = tick;
        }
    }

    pub(crate) fn apply_appearance(&mut self, appearance: &Appearance, tick: Tick) {
        if tick.since(self.appearance_tick) >= 0 {
            self.appearance = appearance.clone();
            self.appearance_tick = tick;
        }
    }

    pub(crate) fn apply_effect(&mut self, effect: &Effect, tick: Tick) {
        let change = match effect.kind {
            EffectKind::Used { skill } => {
                self.earlier_skill = self.last_skill.replace((tick, skill));
                self.last_emote = None;
                self.target = effect.other;
                return;
            }
            EffectKind::Emoted { emote } => {
                self.last_emote = Some((tick, emote));
                return;
            }
            EffectKind::Hurt { amount } => -i32::from(amount),
            EffectKind::Healed { amount } => i32::from(amount),
        };
        self.health_changes.rotate_right(1);
        self.health_changes[0] = Some(HealthChange { tick, change, source: effect.other });
    }
}
