//! Turns a page's controls into the camera, the target and the avatar's next input.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use content::ZoneLayout;
use glam::{Vec2, Vec3};
use itertools::Itertools;
use protocol::{
    EntityId, Seat, Tick,
    channel::Controls,
    input::{Action, Aim, Heading},
    limits::{CONTROLS_TIMEOUT, RANGE_METRES, SKILL_SLOTS},
    video::FRAME_RATES,
};
use renderer::scene::Camera;
use replica::{Avatar, AvatarInput, Entity, Snapshot, ZoneReplica};

use crate::compose::{
    ComposedScene, Pickable,
    camera::{TILTS, ZOOMS, obstacle},
};

/// Frames that a click can still name: two seconds at the fastest rate.
const REMEMBERED_FRAMES: usize = 2 * *FRAME_RATES.end() as usize;

/// Input buffering: how long a press that came a moment early waits for its skill to be ready.
const PRESS_BUFFER: Duration = Duration::from_millis(400);

/// For lag compensation: ticks between drawing a frame and its being seen, for a key press, which
/// names no frame.
const VIDEO_DELAY_TICKS: i32 = 2;

/// Radians a second at which a camera may be said to turn.
const FASTEST_TURN: f32 = 20.0;

/// The camera is drawn this far ahead of a held turn, so that the first frame after the key shows it.
const TURN_LEAD: Duration = Duration::from_millis(16);

/// What a frame showed, for picking.
struct SentFrame {
    timestamp: u32,
    tick: Tick,
    camera: Camera,
    pickables: Vec<Pickable>,
}

impl SentFrame {
    /// Whoever is at a point of the picture, each part from 0 to 1.
    fn pick(&self, point: Vec2) -> Option<EntityId> {
        let pixel = point * self.camera.size.to_vec2();
        let miss = |pickable: &Pickable| pickable.centre.distance(pixel) / pickable.radius;
        let hit = self.pickables.iter().filter(|pickable| miss(pickable) <= 1.0);
        Some(hit.min_by(|a, b| miss(a).total_cmp(&miss(b)))?.id)
    }

    /// What is shown at a point of the picture. For the sky, somewhere far off at the player's height.
    fn floor_at(&self, point: Vec2, layout: &ZoneLayout) -> Vec3 {
        let Camera { eye, subject, fog: [_, far], .. } = self.camera;
        let end = eye + self.camera.ray(point) * far;
        obstacle(layout, eye, end).unwrap_or(end.with_y(subject.y))
    }
}

/// A skill that was pressed and not yet used.
struct BufferedPress {
    slot: u8,
    at: Instant,
    /// The tick on screen, if a click named its frame.
    seen: Option<Tick>,
}

#[derive(Default)]
pub(super) struct PlayerController {
    pub(super) input: AvatarInput,
    pub(super) has_new_input: bool,
    pub(super) target: Option<EntityId>,
    pub(super) controls: Controls,
    received: Option<Instant>,
    pressed: Option<BufferedPress>,
    /// The newest last.
    frames: VecDeque<SentFrame>,
    /// What walking goes by, in a game mode whose camera does not turn.
    fixed_yaw: Option<f32>,
}

impl PlayerController {
    /// Forgets what belongs to the zone that the character has left. Held keys stay held.
    pub(super) fn enter_zone(&mut self, fixed_yaw: Option<f32>) {
        self.fixed_yaw = fixed_yaw;
        self.target = None;
        self.pressed = None;
        self.frames.clear();
    }

    /// Clamps what the page sent. JSON can hold numbers too large for an `f32`.
    pub(super) fn set_controls(&mut self, mut controls: Controls, now: Instant) {
        let bounded =
            |value: f32, most: f32| if value.is_finite() { value.clamp(-most, most) } else { 0.0 };
        controls.skills.truncate(SKILL_SLOTS);
        controls.walk = controls.walk.map(|along| bounded(along, 1.0));
        controls.yaw = bounded(controls.yaw, 1e4);
        controls.turn = bounded(controls.turn, FASTEST_TURN);
        controls.aim = controls.aim.map(|point| point.map(|along| bounded(along, 1.0)));
        controls.zoom = bounded(controls.zoom, 1.0).max(*ZOOMS.start());
        controls.pitch = bounded(controls.pitch, *TILTS.end()).max(*TILTS.start());
        self.controls = controls;
        self.received = Some(now);
    }

    pub(super) fn jump(&mut self) {
        self.input.jump_number = self.input.jump_number.wrapping_add(1);
    }

    pub(super) fn press(&mut self, slot: u8, now: Instant) {
        self.pressed = Some(BufferedPress { slot, at: now, seen: None });
    }

    /// The camera's, extrapolated along a held turn.
    pub(super) fn yaw(&self, now: Instant) -> f32 {
        let turning = (self.controls_age(now) + TURN_LEAD).min(CONTROLS_TIMEOUT);
        self.controls.yaw + self.controls.turn * turning.as_secs_f32()
    }

    pub(super) fn set_sees_far(&mut self, sees_far: bool) {
        self.has_new_input |= std::mem::replace(&mut self.input.sees_far, sees_far) != sees_far;
    }

    fn controls_age(&self, now: Instant) -> Duration {
        now.saturating_duration_since(self.received.unwrap_or(now))
    }

    pub(super) fn remember_frame(&mut self, frame: &ComposedScene, timestamp: u32) {
        if self.frames.len() == REMEMBERED_FRAMES {
            self.frames.pop_front();
        }
        let camera = frame.scene.camera;
        let pickables = frame.pickables.clone();
        self.frames.push_back(SentFrame { timestamp, tick: frame.tick, camera, pickables });
    }

    /// Targets whoever was at a point of the frame that was on screen. Clicking the target again
    /// strikes it with the weapon, judged at that frame's tick.
    pub(super) fn click(&mut self, timestamp: Option<u32>, point: Vec2, now: Instant) {
        let named = self.frames.iter().find(|frame| Some(frame.timestamp) == timestamp);
        let Some(frame) = named.or(self.frames.back()) else { return };
        let picked = frame.pick(point);
        if picked.is_some() && picked == self.target {
            self.pressed = Some(BufferedPress { slot: 0, at: now, seen: Some(frame.tick) });
        }
        self.target = picked;
    }

    /// Targets the next foe in sight outwards, and after the furthest, the nearest.
    pub(super) fn next_target(&mut self, avatar: &Avatar, zone: &ZoneReplica) {
        let near = zone.near(avatar.position(), RANGE_METRES);
        let foes =
            near.filter(|entity| entity.is_alive() && avatar.is_foe(entity) && avatar.sees(entity));
        let distance = |foe: &&Entity| foe.position().distance(avatar.position()).to_bits();
        let foes = foes.sorted_by_key(distance).collect_vec();
        let current = foes.iter().position(|foe| Some(foe.id) == self.target);
        let after = current.map_or(0, |current| current + 1);
        self.target = foes.get(after).or(foes.first()).map(|foe| foe.id);
    }

    /// Decides the avatar's next input. A page that has fallen silent holds nothing.
    pub(super) fn update_input(&mut self, snapshot: &Snapshot, seat: Seat, now: Instant) {
        let Some((avatar, zone)) = snapshot.at_seat(seat) else { return };
        self.has_new_input = true;
        let is_held = self.controls_age(now) < CONTROLS_TIMEOUT;
        let [right, forward] = if is_held { self.controls.walk } else { [0.0; 2] };
        let yaw = self.fixed_yaw.unwrap_or_else(|| self.yaw(now));
        self.input.heading =
            Heading::new(Vec2::from_angle(-yaw).rotate(Vec2::new(right, -forward)));

        self.target = self.target.filter(|target| zone.get(*target).is_some_and(Entity::is_alive));
        self.pressed.take_if(|press| now.saturating_duration_since(press.at) >= PRESS_BUFFER);
        if !avatar.has_sent_action(&self.input) {
            return;
        }
        let time = snapshot.tick_time(now);
        let pressed = self.pressed.take_if(|press| avatar.is_ready(press.slot, time));
        let mut held = self.controls.skills.iter().copied().filter(|_| is_held);
        let slot = pressed.as_ref().map(|press| press.slot);
        let Some(slot) = slot.or_else(|| held.rfind(|slot| avatar.is_ready(*slot, time))) else {
            return;
        };
        let newest = self.frames.back().map_or(time.tick, |frame| frame.tick);
        let seen = pressed.and_then(|press| press.seen).unwrap_or(newest.plus(-VIDEO_DELAY_TICKS));
        self.input.action = Some(self.action(slot, seen, avatar, zone));
        self.input.action_number = self.input.action_number.wrapping_add(1);
    }

    /// A harmful skill that the player aims goes to the foe under the pointer, or else to the ground.
    fn action(&mut self, slot: u8, seen: Tick, avatar: &Avatar, zone: &ZoneReplica) -> Action {
        let is_harmful = avatar.skill(slot).is_some_and(|skill| !skill.is_friendly());
        let point = self.controls.aim.filter(|_| is_harmful).map(Vec2::from);
        let Some((point, frame)) = point.zip(self.frames.back()) else {
            let target = self.choose_target(slot, avatar, zone);
            return Action { slot, target, seen, aim: None };
        };
        let is_foe = |id: &EntityId| zone.get(*id).is_some_and(|entity| avatar.is_foe(entity));
        let aim = Aim::new(frame.floor_at(point, &avatar.layout) - avatar.position());
        Action { slot, target: frame.pick(point).filter(is_foe), seen, aim: Some(aim) }
    }

    /// A harmful skill goes to the target if that is in reach, and else makes a target of the
    /// nearest foe that is, and is in sight.
    fn choose_target(&mut self, slot: u8, avatar: &Avatar, zone: &ZoneReplica) -> Option<EntityId> {
        const BODY_METRES: f32 = 1.0;
        let skill = avatar.skill(slot)?;
        let target = self.target.and_then(|target| zone.get(target));
        let chosen = target.filter(|target| avatar.is_foe(target) != skill.is_friendly());
        if skill.is_friendly() {
            return chosen.map(|friend| friend.id);
        }
        let reach = skill.reach() + BODY_METRES;
        let in_reach = chosen.filter(|foe| foe.position().distance(avatar.position()) <= reach);
        let foe = in_reach.or_else(|| avatar.nearest_foe_in_sight(zone, reach)).or(chosen)?;
        self.target = Some(foe.id);
        self.target
    }
}

#[cfg(test)]
mod tests {
    use protocol::Size;
    use renderer::scene::Scene;

    use super::*;

    #[test]
    fn numbers_that_are_too_large_leave_the_camera_finite() {
        let now = Instant::now();
        let json = r#"{"move": [1e39, -7], "yaw": 1e300, "turn": -1e39, "zoom": -4}"#;
        let mut player = PlayerController::default();

        player.set_controls(serde_json::from_str(json).unwrap(), now);

        assert_eq!((player.yaw(now), player.controls.zoom), (0.0, -0.4));
        assert_eq!(player.controls.walk, [0.0, -1.0]);
    }

    #[test]
    fn a_point_of_the_picture_is_traced_back_to_the_ground_in_any_shape_of_window() {
        for size in [Size::new(1280, 720), Size::new(390, 844)] {
            let (_, layout) = crate::offline::attach(&content::Pack::bundled().into(), "arena");
            let camera =
                Camera::looking(Vec3::new(22.0, 8.0, 26.0), Vec3::new(16.0, 2.0, 16.0), 50.0, size);
            let (pixel, _) = camera.project(Vec3::new(14.0, 0.0, 11.0));
            let frame = SentFrame { timestamp: 0, tick: Tick(0), camera, pickables: Vec::new() };

            let ground = frame.floor_at(pixel / size.to_vec2(), &layout);

            assert!(ground.abs_diff_eq(Vec3::new(14.0, 0.0, 11.0), 0.01), "{ground}");
        }
    }

    #[test]
    fn a_click_picks_from_the_frame_that_was_on_screen() {
        let now = Instant::now();
        let wolf = EntityId::first_in(5);
        let mut player = PlayerController::default();
        for (timestamp, x) in [(3000, 100.0), (6000, 500.0)] {
            let pickables = vec![Pickable { id: wolf, centre: Vec2::new(x, 180.0), radius: 20.0 }];
            player.remember_frame(
                &ComposedScene { pickables, ..Scene::color_bars(Size::new(640, 360)).into() },
                timestamp,
            );
        }
        let where_it_was = Vec2::new(100.0 / 640.0, 0.5);

        player.click(Some(3000), where_it_was, now);
        assert_eq!(player.target, Some(wolf));

        player.click(Some(6000), where_it_was, now);
        assert_eq!(player.target, None);
    }
}
