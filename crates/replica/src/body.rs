//! Rigid bodies as a replica knows them: the last few poses of each.

use glam::{Quat, Vec3};
use protocol::{Cell, Tick, frame::BodyChange, physics::BodyId};
use rustc_hash::FxHashMap;

use crate::{
    TickTime,
    entity::{LOST_TICKS, lerp_fraction},
};

#[derive(Clone, Copy, Debug)]
struct PoseSample {
    tick: Tick,
    position: Vec3,
    rotation: Quat,
}

#[derive(Clone, Debug)]
pub struct Body {
    /// An index into the slots of its zone's [`content::BodyLayout`], which says what it is.
    pub id: BodyId,
    appeared: Tick,
    /// The tick in which it left its region. It is kept, to ignore its late records.
    gone: Option<Tick>,
    pub(crate) cell: Cell,
    /// The newest first.
    samples: [PoseSample; 4],
}

impl Body {
    /// Its centre and rotation between the ticks around `time`, if it is there then.
    #[inline]
    pub fn pose_at(&self, time: TickTime) -> Option<(Vec3, Quat)> {
        let has_come = |tick: Tick| time.since(tick) >= 0.0;
        if !has_come(self.appeared) || self.gone.is_some_and(has_come) {
            return None;
        }
        let passed = self.samples.iter().position(|sample| has_come(sample.tick));
        let Some(index @ 1..) = passed else {
            let sample = self.samples[passed.unwrap_or(3)];
            return Some((sample.position, sample.rotation));
        };
        let from = self.samples[index];
        let to = self.samples[index - 1];
        let step = from.position.distance_squared(to.position);
        let fraction = lerp_fraction(from.tick, to.tick, step, time);
        Some((from.position.lerp(to.position, fraction), from.rotation.lerp(to.rotation, fraction)))
    }

    fn new(id: BodyId, cell: Cell, sample: PoseSample) -> Self {
        Self { id, appeared: sample.tick, gone: None, cell, samples: [sample; 4] }
    }

    /// Takes a pose, unless something newer is known.
    fn apply_pose(&mut self, cell: Cell, sample: PoseSample) {
        let age = sample.tick.since(self.samples[0].tick);
        let since_gone = self.gone.map(|gone| sample.tick.since(gone));
        // Having left a region says nothing about what another region reports.
        if age < 0 || (cell == self.cell && since_gone.is_some_and(|ticks| ticks <= 0)) {
            return;
        }
        if since_gone.is_some_and(|ticks| ticks > LOST_TICKS) {
            *self = Self::new(self.id, cell, sample);
            return;
        }
        if age > 0 {
            self.samples.copy_within(..3, 1);
        }
        self.samples[0] = sample;
        self.cell = cell;
        self.gone = None;
    }

    pub(crate) fn leave(&mut self, cell: Cell, tick: Tick) {
        if self.cell == cell && tick.since(self.samples[0].tick) > 0 {
            self.gone.get_or_insert(tick);
        }
    }
}

/// Those of one zone. A zone has only so many ids, so none needs to be forgotten to make room.
pub(crate) type BodyTable = FxHashMap<BodyId, Body>;

#[inline]
pub(crate) fn apply_change(bodies: &mut BodyTable, change: &BodyChange, cell: Cell, tick: Tick) {
    let known = bodies.entry(change.id);
    if let Some(pose) = change.pose {
        let sample =
            PoseSample { tick, position: pose.within(cell), rotation: pose.turn.rotation() };
        let known = known.and_modify(|body| body.apply_pose(cell, sample));
        known.or_insert_with(|| Body::new(change.id, cell, sample));
    } else {
        known.and_modify(|body| body.leave(cell, tick));
    }
}
