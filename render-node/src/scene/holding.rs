//! Holding entities still between their updates, so that a short bitrate goes to what matters.
//!
//! An encoder spends almost nothing on what has not changed. Interpolating would give that away.

use std::time::Duration;

use glam::Vec3;
use protocol::{EntityId, TICK};
use replica::{Entity, Mirror, Moment};
use rustc_hash::FxHashMap;

use super::{
    Camera, Stage,
    arcode::{SHORTEST_MS, SKILL_RANGE_MS, interval_ms},
    cast::{Cast, Seen},
    stakes::{Stakes, reach},
};

/// Shares of the picture's height by which a held entity may be out of place: 9 pixels at 720p in
/// the fight, and 36 elsewhere.
const FIGHT_ERROR: f32 = 9.0 / 720.0;
const OTHER_ERROR: f32 = 36.0 / 720.0;

/// When the entities other than the player's own are shown anew.
#[derive(Clone, Copy, Debug)]
pub enum Holding {
    /// In every frame.
    Smooth,
    /// All together, at one interval.
    Every(Duration),
    /// Each by its importance. With no deficit nothing is held.
    Arcode { deficit: f32, extras: Extras },
}

/// What is added to the paper's model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extras {
    /// An entity that has strayed too far on screen is updated at once.
    pub error_cap: bool,
    /// Intervals are powers of two, so that updates fall on the same frames and leave others still.
    pub aligned: bool,
    /// Things move by whole pixels, which an encoder can follow by copying.
    pub screen_anchored: bool,
}

impl Extras {
    pub const NONE: Self = Self { error_cap: false, aligned: false, screen_anchored: false };
    pub const SHIPPED: Self = Self { error_cap: true, aligned: true, screen_anchored: true };
}

/// How far from its true place an entity is shown.
#[derive(Clone, Copy, Debug)]
pub struct HoldError {
    pub pixels: f32,
    /// Whether it can hit the player or be hit by them.
    pub is_in_fight: bool,
}

/// An entity as it was at its last update.
struct Held {
    entity: Entity,
    feet: Vec3,
    radians: f32,
    moment: Moment,
    is_in_fight: bool,
    importance: f32,
}

/// What one view is holding. Losing it costs only an early update.
#[derive(Default)]
pub struct Holds(FxHashMap<EntityId, Held>);

impl Holds {
    /// Puts each of `cast` back to its last update, unless its next is due. Returns the errors of
    /// those on screen.
    pub(super) fn apply<'a>(
        &'a mut self,
        holding: Holding,
        cast: &mut Cast<'a>,
        (stage, mirror, camera): (&Stage, &Mirror, &Camera),
    ) -> Vec<HoldError> {
        let player = mirror.get(stage.avatar.attached.entity);
        let players_reach = |ready: fn(&Entity) -> u8| {
            player.map(|own| reach(own, stage, ready(own))).unwrap_or_default()
        };
        let (available, range) =
            (players_reach(|own| own.status.ready), players_reach(|_| u8::MAX).largest());
        let (deficit, extras) = match holding {
            Holding::Arcode { deficit, extras } if deficit > 0.0 => (deficit, extras),
            _ => (0.0, Extras::NONE),
        };
        let apart =
            |one: Vec3, other: Vec3| camera.project(one).0.distance(camera.project(other).0);

        let mut earlier = std::mem::take(&mut self.0);
        for seen in cast.all().filter(|seen| !seen.is_own) {
            let stakes = Stakes::of(seen, stage, range);
            let interval = interval_ms(stakes.subject, available, deficit);
            let cap = camera.size.height as f32
                * if stakes.is_in_fight { FIGHT_ERROR } else { OTHER_ERROR };
            let is_due = |held: &Held| match holding {
                Holding::Every(interval) => {
                    has_turned(held.moment, stage.moment, interval.div_duration_f64(TICK))
                }
                _ if deficit == 0.0 || stakes.is_about_to_hit => true,
                _ if extras.error_cap && apart(held.feet, seen.feet) > cap => true,
                _ if extras.aligned => has_turned(
                    held.moment,
                    stage.moment,
                    f64::from(interval / SHORTEST_MS).log2().round().exp2(),
                ),
                _ => {
                    stage.moment.tick.since(held.moment.tick) as f32
                        >= (interval / SHORTEST_MS).round()
                }
            };
            let kept = earlier.remove(&seen.entity.id).filter(|held| !is_due(held));
            let mut held = kept.unwrap_or_else(|| Held::of(seen));
            held.is_in_fight = stakes.is_in_fight;
            held.importance =
                if stakes.is_in_fight { (SKILL_RANGE_MS / interval).min(1.0) } else { 0.0 };
            self.0.insert(seen.entity.id, held);
        }

        let mut errors = Vec::new();
        for seen in cast.all() {
            let Some(held) = self.0.get(&seen.entity.id) else { continue };
            let feet = if extras.screen_anchored { camera.snapped(held.feet) } else { held.feet };
            if camera.sees(seen.feet, 0.0).is_some() {
                errors.push(HoldError {
                    pixels: apart(feet, seen.feet),
                    is_in_fight: held.is_in_fight,
                });
            }
            *seen = Seen {
                entity: &held.entity,
                feet,
                radians: held.radians,
                moment: held.moment,
                importance: held.importance,
                ..*seen
            };
        }
        errors
    }
}

impl Held {
    fn of(seen: &Seen) -> Self {
        let Seen { feet, radians, moment, .. } = *seen;
        Self {
            entity: seen.entity.clone(),
            feet,
            radians,
            moment,
            is_in_fight: false,
            importance: 0.0,
        }
    }
}

/// Whether a multiple of `ticks` lies between two moments.
fn has_turned(then: Moment, now: Moment, ticks: f64) -> bool {
    let turn =
        |moment: Moment| ((f64::from(moment.tick.0) + f64::from(moment.fraction)) / ticks).floor();
    turn(then) != turn(now)
}
