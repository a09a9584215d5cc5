//! Holding entities still between their updates, so that a short bitrate goes to what matters.
//!
//! An encoder spends almost nothing on what has not changed. Interpolating would give that away.

use std::time::{Duration, Instant};

use glam::Vec3;
use navigation::EYE_METRES;
use protocol::{EntityId, TICK, frame::Conditions, limits::RANGE_METRES};
use renderer::scene::{Camera, Crowd};
use replica::{Entity, TickTime, ZoneVisit};
use rustc_hash::FxHashMap;

use super::{
    HoldError, SceneContext,
    arcode::{ArcodeSubject, AttackReach, SHORTEST_MS, SKILL_RANGE_MS, interval_ms},
    camera::is_hidden,
    threat::{Threat, reach},
    visibility::{NEAR_METRES, VisibleEntity, VisibleSet},
};

/// Shares of the picture's height by which a held entity may be off: 9.5 pixels at 720p in
/// the fight, and 38 elsewhere.
const FIGHT_ERROR: f32 = 9.5 / 720.0;
const OTHER_ERROR: f32 = 38.0 / 720.0;

/// The share of its allowed error by which a moving entity is put ahead of its true position.
const LEAD: f32 = 0.9;

/// Ticks between two looks at whether a wall hides a character that stands out, and any other. The ray
/// is most of what a character costs.
const OCCLUSION_TICKS: [usize; 2] = [4, 12];

/// The most ticks for which a crowd is held, and how far its members are taken to run in one.
const CROWD_TICKS: f32 = 8.0;
const RUN_METRES: f32 = 0.2;

/// How long the player takes to break into a run, or to come to a stand.
const STRIDE_SECONDS: f32 = 0.12;

/// Ticks between two moves of a damage number or a spark.
const EFFECT_STEP_TICKS: u32 = 4;

/// When the entities other than the player's own are shown anew.
#[derive(Clone, Copy, Debug)]
pub enum HoldPolicy {
    /// In every frame.
    Smooth,
    /// All together, at one interval.
    Every(Duration),
    /// Each by its importance. With no deficit nothing is held.
    Arcode { deficit: f32, extras: ArcodeExtras },
}

impl HoldPolicy {
    pub(super) fn effect_step_ticks(self) -> Option<u32> {
        matches!(self, Self::Arcode { deficit, extras } if deficit > 0.0 && extras.aligned)
            .then_some(EFFECT_STEP_TICKS)
    }
}

/// What is added to the paper's model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArcodeExtras {
    /// An entity that would stray too far on screen is moved early, and a little ahead of itself.
    pub error_cap: bool,
    /// Intervals are rounded up to powers of two, so that updates fall on the same frames and leave others still.
    pub aligned: bool,
    /// While the camera moves, a held entity keeps its position on screen instead of in the world.
    pub screen_anchored: bool,
}

impl ArcodeExtras {
    pub const NONE: Self = Self { error_cap: false, aligned: false, screen_anchored: false };
    pub const SHIPPED: Self = Self { error_cap: true, aligned: true, screen_anchored: true };
}

/// An entity as it was at its last update.
struct HeldEntity {
    entity: Entity,
    feet: Vec3,
    radians: f32,
    time: TickTime,
}

/// What one view is holding. Losing it costs only an early update.
#[derive(Default)]
pub struct HoldState {
    visit: Option<ZoneVisit>,
    held: FxHashMap<EntityId, HeldEntity>,
    /// For each of the last frame's characters, whether a wall hid it.
    hidden: FxHashMap<EntityId, bool>,
    last_frame: Option<(TickTime, Camera)>,
    /// The length to which a wall has shortened the camera's boom, and when.
    pub(super) boom: Option<(f32, Instant)>,
    /// The player's, and when.
    stride: Option<(f32, Instant)>,
    /// The one that is being held, and since when.
    crowd: Option<(Crowd, TickTime)>,
}

impl HoldState {
    pub(super) fn own_stride(&mut self, is_moving: bool, now: Instant) -> f32 {
        let goal = f32::from(is_moving);
        let stride = self.stride.map_or(goal, |(stride, then)| {
            let step = now.saturating_duration_since(then).as_secs_f32() / STRIDE_SECONDS;
            stride + (goal - stride).clamp(-step, step)
        });
        self.stride = Some((stride, now));
        stride
    }

    /// A `fresh` crowd, or an earlier one. It is held as a whole, for as long as its nearest member may be.
    pub(super) fn crowd(
        &mut self,
        policy: HoldPolicy,
        set: &VisibleSet,
        context: &SceneContext,
        camera: &Camera,
        fresh: impl FnOnce(bool) -> Crowd,
    ) -> Crowd {
        let now = context.time;
        let ticks = match policy {
            HoldPolicy::Every(every) => every.div_duration_f32(TICK),
            HoldPolicy::Arcode { deficit, .. } if deficit > 0.0 => {
                let distance = set.left_out_metres.unwrap_or(NEAR_METRES * 0.8);
                let radius = distance.min(RANGE_METRES);
                let nearest = ArcodeSubject { is_character: true, distance, radius, width: 1.0 };
                let by_model = interval_ms(nearest, AttackReach::default(), deficit) / SHORTEST_MS;
                let allowed = if distance > RANGE_METRES { OTHER_ERROR } else { FIGHT_ERROR };
                let by_error = allowed * camera.size.height as f32 * distance
                    / (RUN_METRES * camera.focal_pixels);
                let longest = by_model.ceil().min(by_error).clamp(1.0, CROWD_TICKS);
                (1 << (longest as u32).ilog2()) as f32
            }
            HoldPolicy::Arcode { .. } | HoldPolicy::Smooth => {
                self.crowd = None;
                let is_fast = self
                    .last_frame
                    .is_some_and(|(then, _)| now.since(then.tick) - then.fraction < 0.75);
                return fresh(is_fast);
            }
        };
        self.crowd.take_if(|(held, since)| {
            held.zone != context.zone.id() || passes_multiple(*since, now, ticks.into())
        });
        let (held, _) =
            self.crowd.get_or_insert_with(|| (Crowd { ahead_seconds: 0.0, ..fresh(false) }, now));
        held.clone()
    }

    /// Puts each visible entity back to its last update, unless its next is due, and says which are
    /// hidden. Returns the errors of those on screen.
    pub(super) fn apply<'a>(
        &'a mut self,
        policy: HoldPolicy,
        set: &mut VisibleSet<'a>,
        context: &SceneContext,
        camera: &Camera,
    ) -> Vec<HoldError> {
        let visit = Some(context.avatar.zone_visit());
        if self.visit != visit {
            *self = Self {
                visit,
                boom: self.boom,
                stride: self.stride,
                crowd: self.crowd.take(),
                ..Self::default()
            };
        }
        let player = context.zone.get(context.avatar.attached.entity);
        let players_reach = |ready: fn(&Entity) -> u8| {
            player.map(|own| reach(own, context, ready(own))).unwrap_or_default()
        };
        let available = players_reach(|own| own.status.ready);
        let range = players_reach(|_| u8::MAX).largest();
        let (then, last_camera) =
            self.last_frame.replace((context.time, *camera)).unwrap_or((context.time, *camera));
        let frame = FrameDelta {
            time: context.time,
            ticks: (context.time.since(then.tick) - then.fraction).clamp(0.1, 4.0),
            starts_tick: context.time.tick != then.tick,
            camera,
            last_camera,
        };
        let deficit = if let HoldPolicy::Arcode { deficit, .. } = policy { deficit } else { 0.0 };
        self.find_hidden(set, context, camera, then);
        let mut earlier = std::mem::take(&mut self.held);
        let mut errors = Vec::new();
        for visible in set.all().filter(|visible| !visible.is_own) {
            let threat = Threat::of(visible, context, range);
            let last = earlier.remove(&visible.entity.id);
            let interval = interval_ms(threat.subject, available, deficit);
            let held = match policy {
                HoldPolicy::Every(every) => {
                    let ticks = every.div_duration_f64(TICK);
                    let kept = last.filter(|held| !passes_multiple(held.time, frame.time, ticks));
                    Some(kept.unwrap_or_else(|| HeldEntity::of(visible)))
                }
                HoldPolicy::Arcode { extras, .. } if deficit > 0.0 => {
                    Some(frame.hold(visible, last, threat, interval / SHORTEST_MS, extras))
                }
                HoldPolicy::Arcode { .. } | HoldPolicy::Smooth => None,
            };
            visible.importance =
                if threat.is_in_fight { (SKILL_RANGE_MS / interval).min(1.0) } else { 0.0 };
            if camera.visible_depth(visible.feet, 0.0).is_some() {
                let pixels =
                    held.as_ref().map_or(0.0, |it| frame.gap_pixels(it.feet, visible.feet));
                errors.push(HoldError { pixels, is_in_fight: threat.is_in_fight });
            }
            self.held.extend(held.map(|held| (visible.entity.id, held)));
        }
        for visible in set.all() {
            if let Some(&HeldEntity { ref entity, feet, radians, time }) =
                self.held.get(&visible.entity.id)
            {
                *visible = VisibleEntity { entity, feet, radians, time, ..*visible };
            }
        }
        errors
    }

    /// The characters take turns at being looked for. `then` is the time of the last frame.
    fn find_hidden(
        &mut self,
        set: &mut VisibleSet,
        context: &SceneContext,
        camera: &Camera,
        then: TickTime,
    ) {
        for visible in set.characters.iter_mut().filter(|visible| !visible.is_own) {
            let ticks = OCCLUSION_TICKS[usize::from(!visible.stands_out)];
            let turn = (visible.entity.id.slot() % ticks) as f32;
            let is_turn = passes_multiple(then.plus(turn), context.time.plus(turn), ticks as f64);
            let known = self.hidden.get(&visible.entity.id).copied().filter(|_| !is_turn);
            let head = visible.feet + Vec3::Y * EYE_METRES;
            visible.is_hidden =
                known.unwrap_or_else(|| is_hidden(&context.avatar.layout, camera, head));
        }
        self.hidden.clear();
        self.hidden.extend(set.characters.iter().map(|it| (it.entity.id, it.is_hidden)));
    }
}

impl HeldEntity {
    fn of(visible: &VisibleEntity) -> Self {
        let VisibleEntity { entity, feet, radians, time, .. } = *visible;
        Self { entity: entity.clone(), feet, radians, time }
    }
}

/// This frame, and how it differs from the last.
struct FrameDelta<'a> {
    time: TickTime,
    /// Since the last frame.
    ticks: f32,
    starts_tick: bool,
    camera: &'a Camera,
    last_camera: Camera,
}

impl FrameDelta<'_> {
    /// How to show an entity that the model updates every `ticks`.
    fn hold(
        &self,
        visible: &VisibleEntity,
        last: Option<HeldEntity>,
        threat: Threat,
        ticks: f32,
        extras: ArcodeExtras,
    ) -> HeldEntity {
        let ticks = if extras.aligned {
            ((ticks - 0.01).ceil() as u32).next_power_of_two() as f32
        } else {
            ticks.round()
        };
        let is_warning = |entity: &Entity| entity.status.conditions.has(Conditions::WARNING);
        let has_switched =
            |held: &HeldEntity| is_warning(&held.entity) != is_warning(visible.entity);
        let is_due = |held: &HeldEntity| match extras.aligned {
            // What an entity is doing changes only with a tick.
            _ if threat.is_about_to_hit || has_switched(held) => self.starts_tick,
            true => passes_multiple(held.time, self.time, ticks.into()),
            false => self.time.tick.since(held.time.tick) as f32 >= ticks,
        };
        let kept = last.filter(|held| !is_due(held));
        let is_updated = kept.is_none();
        let mut held = kept.unwrap_or_else(|| HeldEntity::of(visible));
        if threat.is_about_to_hit {
            return HeldEntity { feet: visible.feet, radians: visible.radians, ..held };
        }
        if extras.screen_anchored && !is_updated {
            held.feet = self.camera.reproject(&self.last_camera, held.feet);
            held.radians += self.camera.yaw() - self.last_camera.yaw();
        }
        if extras.error_cap {
            let cap = self.camera.size.height as f32
                * if threat.is_in_fight { FIGHT_ERROR } else { OTHER_ERROR };
            let drift = self.drift(visible, extras);
            // Moving it now, if it could not wait for the next tick, leaves the frames between still.
            let soon = visible.feet
                + drift * if self.starts_tick { (1.0 - self.ticks).max(0.0) } else { 0.0 };
            let error = |feet| self.gap_pixels(feet, visible.feet);
            if is_updated || error(held.feet).max(self.gap_pixels(held.feet, soon)) > cap {
                // Starting ahead and ending behind lets it stand twice as long for the same error.
                let allowed = cap * LEAD / error(visible.feet + drift).max(0.01);
                let ahead = visible.feet + drift * ((ticks - self.ticks) / 2.0).clamp(0.0, allowed);
                held.feet = if error(ahead) <= cap { ahead } else { visible.feet };
            }
        }
        held
    }

    /// How far an entity's true position moves from where it is held, in a tick.
    fn drift(&self, visible: &VisibleEntity, extras: ArcodeExtras) -> Vec3 {
        let (present, _) = visible.entity.pose_at(self.time);
        let (next, _) = visible.entity.pose_at(self.time.plus(1.0));
        let step = next - present;
        let carried = match extras.screen_anchored {
            true => self.camera.reproject(&self.last_camera, visible.feet),
            false => visible.feet,
        };
        step - (carried - visible.feet) / self.ticks
    }

    fn gap_pixels(&self, one: Vec3, other: Vec3) -> f32 {
        let [(one, _), (other, _)] = [one, other].map(|point| self.camera.project(point));
        one.distance(other)
    }
}

/// Whether a multiple of `ticks` lies between two times.
fn passes_multiple(then: TickTime, now: TickTime, ticks: f64) -> bool {
    let index =
        |time: TickTime| ((f64::from(time.tick.0) + f64::from(time.fraction)) / ticks).floor();
    index(then) != index(now)
}
