//! The sun, the moon and the colours of the sky, by the hour.

use std::f32::consts::{PI, TAU};

use content::{Color, Sky, ZoneLayout};
use glam::{FloatExt, Vec3};
use protocol::{TICK_SECONDS, Tick};

use crate::scene::Scene;

/// At a world's first tick.
const FIRST_HOUR: f64 = 9.0;

/// The sun moves in steps of a seventh of a degree. Between them a still picture stays the same,
/// and the scenery's shadows can be kept.
const STEPS_PER_HOUR: f32 = 100.0;

/// Those of a northern spring, whose sun is never high and whose night is nine hours.
const LATITUDE: f32 = 0.98;
const DECLINATION: f32 = 0.25;

/// The illuminance of a high sun. A level's own sun is no brighter, since the eye adapts.
const FULL_SUN: f32 = 3.0;

/// A night is bright enough to fight in.
const MOONLIGHT: Vec3 = Vec3::new(0.2, 0.3, 0.55);
const NIGHT_SKY_LIGHT: Vec3 = Vec3::new(0.045, 0.065, 0.135);

/// The time of day in a zone, from 0 to 24.
pub fn hour_at(layout: &ZoneLayout, tick: Tick) -> f32 {
    let zone = layout.zone();
    let has_own_sun = zone.level.as_ref().is_some_and(|level| level.sun.is_some());
    let days = f64::from(tick.0) * f64::from(TICK_SECONDS) / layout.pack().rules.day.as_secs_f64();
    let by_the_clock = ((FIRST_HOUR + days * 24.0) % 24.0) as f32;
    zone.sky.hour.unwrap_or(if has_own_sun { Scene::AFTERNOON } else { by_the_clock })
}

/// Colours are linear.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Daylight {
    pub(crate) hour: f32,
    /// The sun by day, and the moon by night.
    pub(crate) to_light: Vec3,
    pub(crate) light: Vec3,
    pub(crate) zenith: Vec3,
    pub(crate) horizon: Vec3,
    /// What the sky gains towards the light.
    pub(crate) glow: Vec3,
    /// What a white surface that faces up, or down, shows in the shade.
    pub(crate) sky_light: Vec3,
    pub(crate) ground_light: Vec3,
    /// Each from 0 to 1.
    pub(crate) night: f32,
    pub(crate) twilight: f32,
}

impl Daylight {
    pub(crate) fn of(scene: &Scene) -> Self {
        let zone = scene.layout.as_ref().map(|layout| layout.zone());
        let sky = zone.map_or_else(Sky::default, |zone| zone.sky);
        let hour = (scene.hour * STEPS_PER_HOUR).floor() / STEPS_PER_HOUR;
        let sun = direction_at(hour);
        let ramp = |from: f32, to: f32| ((sun.y - from) / (to - from)).clamp(0.0, 1.0);
        let night = ramp(0.06, -0.16);
        let twilight = ramp(0.42, 0.04).powi(2) * ramp(-0.2, -0.02);
        let sunlight = Vec3::new(1.0, 0.93, 0.8).lerp(Vec3::new(1.25, 0.62, 0.24), twilight);
        let (to_light, light) = match zone.and_then(|zone| zone.level.as_ref()?.sun) {
            Some(own) => {
                let dimmed = (FULL_SUN / own.illuminance.max_element()).min(1.0);
                (own.towards, own.illuminance * dimmed)
            }
            None if sun.y > 0.0 => (sun, sunlight * FULL_SUN * ramp(0.0, 0.09)),
            None => (direction_at(hour + 12.0), MOONLIGHT * ramp(0.0, -0.15)),
        };
        let tinted = |color: Color, at_twilight: Vec3, at_night: Vec3| {
            color.to_linear() * Vec3::ONE.lerp(at_twilight, twilight).lerp(at_night, night.sqrt())
        };
        let zenith = tinted(sky.zenith, Vec3::new(0.75, 0.55, 0.6), Vec3::new(0.03, 0.025, 0.04));
        let horizon = tinted(sky.horizon, Vec3::new(1.15, 0.72, 0.56), Vec3::new(0.04, 0.05, 0.1));
        // A zone with a dark sky is still to be seen in, so only the sky's hue goes into its light.
        let hue = sky.zenith.to_linear() + sky.horizon.to_linear() + 0.05;
        let by_day =
            (hue / hue.element_sum() * 3.0).lerp(Vec3::ONE, 0.25) * 0.36.lerp(0.3, twilight);
        let sky_light = by_day.lerp(NIGHT_SKY_LIGHT, night);
        let on_ground = sky_light + light * to_light.y.max(0.0) / PI;
        Self {
            hour,
            to_light,
            light,
            zenith,
            horizon,
            glow: light * 0.035.lerp(0.24, twilight) * sky.horizon.to_linear().max_element(),
            sky_light,
            ground_light: on_ground * Vec3::new(0.24, 0.24, 0.17),
            night,
            twilight,
        }
    }
}

/// Towards the sun. East is +x, and south +z.
fn direction_at(hour: f32) -> Vec3 {
    let (west, noon) = ((hour - 12.0) / 24.0 * TAU).sin_cos();
    let pole = Vec3::new(0.0, LATITUDE.sin(), -LATITUDE.cos());
    let equator = Vec3::new(0.0, LATITUDE.cos(), LATITUDE.sin()) * noon - Vec3::X * west;
    equator * DECLINATION.cos() + pole * DECLINATION.sin()
}
