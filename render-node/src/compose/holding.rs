//! Holding entities still between their updates, so that a short bitrate goes to what matters.
//!
//! An encoder spends almost nothing on what has not changed. Interpolating would give that away.

use std::time::Duration;

use glam::Vec3;
use protocol::{EntityId, TICK, frame::Conditions};
use renderer::scene::Camera;
use replica::{Entity, Mirror, Moment};
use rustc_hash::FxHashMap;

use super::{
    Stage, Stay,
    arcode::{SHORTEST_MS, SKILL_RANGE_MS, interval_ms},
    cast::{Cast, Seen},
    stakes::{Stakes, reach},
};

/// Shares of the picture's height by which a held entity may be out of place: 9.5 pixels at 720p in
/// the fight, and 38 elsewhere.
const FIGHT_ERROR: f32 = 9.5 / 720.0;
const OTHER_ERROR: f32 = 38.0 / 720.0;

/// The share of its allowed error by which a moving entity is put ahead of its true place.
const LEAD: f32 = 0.9;

/// Ticks between two moves of a damage number or a spark.
const FLOURISH_TICKS: u32 = 4;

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

impl Holding {
    fn deficit(self) -> f32 {
        if let Self::Arcode { deficit, .. } = self { deficit } else { 0.0 }
    }
    pub(super) fn flourish_ticks(self) -> Option<u32> {
        matches!(self, Self::Arcode { deficit, extras } if deficit > 0.0 && extras.aligned)
            .then_some(FLOURISH_TICKS)
    }
}

/// What is added to the paper's model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extras {
    /// An entity that would stray too far on screen is moved early, and a little ahead of itself.
    pub error_cap: bool,
    /// Intervals are rounded up to powers of two, so that updates fall on the same frames and leave others still.
    pub aligned: bool,
    /// While the camera moves, a held entity keeps its place on screen instead of in the world.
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
pub struct Holds {
    stay: Option<Stay>,
    held: FxHashMap<EntityId, Held>,
    last_frame: Option<(Moment, Camera)>,
}

impl Holds {
    /// Puts each of `cast` back to its last update, unless its next is due. Returns the errors of
    /// those on screen.
    pub(super) fn apply<'a>(
        &'a mut self,
        holding: Holding,
        cast: &mut Cast<'a>,
        (stage, mirror, camera): (&Stage, &Mirror, &Camera),
    ) -> Vec<HoldError> {
        let stay = Some(Stay::of(stage.avatar));
        if self.stay != stay {
            *self = Self { stay, ..Self::default() };
        }
        let player = mirror.get(stage.avatar.attached.entity);
        let players_reach = |ready: fn(&Entity) -> u8| {
            player.map(|own| reach(own, stage, ready(own))).unwrap_or_default()
        };
        let available = players_reach(|own| own.status.ready);
        let range = players_reach(|_| u8::MAX).largest();
        let (then, last_camera) =
            self.last_frame.replace((stage.moment, *camera)).unwrap_or((stage.moment, *camera));
        let frame = Frame {
            moment: stage.moment,
            ticks: (stage.moment.since(then.tick) - then.fraction).clamp(0.1, 4.0),
            starts_tick: stage.moment.tick != then.tick,
            camera,
            last_camera,
        };
        let mut earlier = std::mem::take(&mut self.held);
        for seen in cast.all().filter(|seen| !seen.is_own) {
            let stakes = Stakes::of(seen, stage, range);
            let last = earlier.remove(&seen.entity.id);
            let interval = interval_ms(stakes.subject, available, holding.deficit());
            let held = match holding {
                Holding::Every(every) => last.filter(|held| {
                    !has_turned(held.moment, frame.moment, every.div_duration_f64(TICK))
                }),
                Holding::Arcode { deficit, extras } if deficit > 0.0 => {
                    Some(frame.hold(seen, last, stakes, interval / SHORTEST_MS, extras))
                }
                Holding::Arcode { .. } | Holding::Smooth => None,
            };
            let importance =
                if stakes.is_in_fight { (SKILL_RANGE_MS / interval).min(1.0) } else { 0.0 };
            let held = Held {
                is_in_fight: stakes.is_in_fight,
                importance,
                ..held.unwrap_or_else(|| Held::of(seen))
            };
            self.held.insert(seen.entity.id, held);
        }

        let mut errors = Vec::new();
        for seen in cast.all() {
            let Some(held) = self.held.get(&seen.entity.id) else { continue };
            let Held { feet, radians, moment, is_in_fight, importance, .. } = *held;
            if camera.sees(seen.feet, 0.0).is_some() {
                errors.push(HoldError { pixels: frame.apart(feet, seen.feet), is_in_fight });
            }
            *seen = Seen { entity: &held.entity, feet, radians, moment, importance, ..*seen };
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

/// This frame, and how it differs from the last.
struct Frame<'a> {
    moment: Moment,
    /// Since the last frame.
    ticks: f32,
    starts_tick: bool,
    camera: &'a Camera,
    last_camera: Camera,
}

impl Frame<'_> {
    /// How to show an entity that the model updates every `ticks`.
    fn hold(
        &self,
        seen: &Seen,
        last: Option<Held>,
        stakes: Stakes,
        ticks: f32,
        extras: Extras,
    ) -> Held {
        let ticks = if extras.aligned {
            ((ticks - 0.01).ceil() as u32).next_power_of_two() as f32
        } else {
            ticks.round()
        };
        let is_warning = |entity: &Entity| entity.status.conditions.has(Conditions::WARNING);
        let is_due = |held: &Held| match extras.aligned {
            // What an entity is doing changes only with a tick.
            _ if stakes.is_about_to_hit || is_warning(&held.entity) != is_warning(seen.entity) => {
                self.starts_tick
            }
            true => has_turned(held.moment, self.moment, ticks.into()),
            false => self.moment.tick.since(held.moment.tick) as f32 >= ticks,
        };
        let kept = last.filter(|held| !is_due(held));
        let is_updated = kept.is_none();
        let mut held = kept.unwrap_or_else(|| Held::of(seen));
        if stakes.is_about_to_hit {
            return Held { feet: seen.feet, radians: seen.radians, ..held };
        }
        if extras.screen_anchored && !is_updated {
            held.feet = self.camera.carried(&self.last_camera, held.feet);
            held.radians += self.camera.yaw() - self.last_camera.yaw();
        }
        if extras.error_cap {
            let cap = self.camera.size.height as f32
                * if stakes.is_in_fight { FIGHT_ERROR } else { OTHER_ERROR };
            let drift = self.drift(seen, extras);
            // Moving it now, if it could not wait for the next tick, leaves the frames between still.
            let soon = seen.feet
                + drift * if self.starts_tick { (1.0 - self.ticks).max(0.0) } else { 0.0 };
            if is_updated || self.apart(held.feet, seen.feet).max(self.apart(held.feet, soon)) > cap
            {
                // Starting ahead and ending behind lets it stand twice as long for the same error.
                let allowed = cap * LEAD / self.apart(seen.feet, seen.feet + drift).max(0.01);
                let ahead = seen.feet + drift * ((ticks - self.ticks) / 2.0).clamp(0.0, allowed);
                held.feet = if self.apart(ahead, seen.feet) <= cap { ahead } else { seen.feet };
            }
        }
        held
    }

    /// How far an entity's true place moves from where it is held, in a tick.
    fn drift(&self, seen: &Seen, extras: Extras) -> Vec3 {
        let step =
            seen.entity.place_at(self.moment.plus(1.0)).0 - seen.entity.place_at(self.moment).0;
        let carried = if extras.screen_anchored {
            self.camera.carried(&self.last_camera, seen.feet)
        } else {
            seen.feet
        };
        Vec3::new(step.x, 0.0, step.y) - (carried - seen.feet) / self.ticks
    }

    /// In pixels.
    fn apart(&self, one: Vec3, other: Vec3) -> f32 {
        self.camera.project(one).0.distance(self.camera.project(other).0)
    }
}

/// Whether a multiple of `ticks` lies between two moments.
fn has_turned(then: Moment, now: Moment, ticks: f64) -> bool {
    let turn =
        |moment: Moment| ((f64::from(moment.tick.0) + f64::from(moment.fraction)) / ticks).floor();
    turn(then) != turn(now)
}
