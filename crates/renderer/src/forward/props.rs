//! A prop as it is drawn: its bounds, its baked shadow, and how it gives way to the camera.

use std::f32::consts::TAU;

use content::{
    PropInstance, ZoneLayout,
    model::{Model, Pose},
};
use glam::{Quat, Vec2, Vec3, Vec3Swizzles};
use itertools::Itertools;
use navigation::distance_to_segment;

use super::{lighting::SUN, vertices::Instance};
use crate::scene::{Camera, Shapes, on_floor};

/// A lower prop casts no shadow, and never hides the player.
const TALL_METRES: f32 = 0.6;

/// The share of its height that a prop keeps while it stands between the camera and the player.
const OCCLUDER_Y_SCALE: f32 = 0.18;

#[derive(Clone, Copy)]
pub(super) struct BoundingSphere {
    pub(super) centre: Vec3,
    pub(super) radius: f32,
}

impl BoundingSphere {
    /// Of the box between two corners.
    pub(super) fn around([min, max]: [Vec3; 2]) -> Self {
        Self { centre: min.midpoint(max), radius: min.distance(max) / 2.0 }
    }
}

pub(super) struct Prop {
    pub(super) model: usize,
    pub(super) instance: Instance,
    pub(super) bounds: BoundingSphere,
    height: f32,
    /// Metres from its foot to its widest part.
    spread: f32,
    /// Whether the camera passes through it, and it shrinks instead of hiding the player.
    gives_way: bool,
    /// Its baked shadow: triangles on the ground.
    pub(super) shadow: Shapes,
}

impl Prop {
    pub(super) fn new(placed: PropInstance, layout: &ZoneLayout) -> Self {
        let PropInstance { position, rotation, scale, .. } = placed;
        let asset = &layout.pack().models[placed.model];
        let model = &asset.model;
        let mut prop = Self {
            model: placed.model,
            instance: Instance {
                position,
                scale,
                rotation: rotation.to_array(),
                ..Instance::IDENTITY
            },
            bounds: Self::bounds_of(&placed, layout),
            height: model.height * scale,
            spread: model.horizontal_radius * scale,
            gives_way: placed.is_compact && !asset.stops_camera(scale),
            shadow: Shapes::default(),
        };
        if prop.is_tall() && placed.is_compact {
            let outline =
                prop.shadow_outline(model).into_iter().map(|at| on_floor(layout, at, position));
            prop.shadow.polygon(outline, Shapes::SHADOW);
        }
        prop
    }

    fn is_tall(&self) -> bool {
        self.height >= TALL_METRES
    }

    pub(super) fn foot(&self) -> Vec3 {
        self.instance.position
    }

    pub(super) fn bounds_of(placed: &PropInstance, layout: &ZoneLayout) -> BoundingSphere {
        let own = BoundingSphere::around(layout.pack().models[placed.model].model.rest_bounds);
        BoundingSphere {
            centre: placed.position + placed.rotation * own.centre * placed.scale,
            radius: own.radius * placed.scale,
        }
    }

    /// As `camera` sees it: shrunk, if it would hide the player.
    #[inline]
    pub(super) fn seen_by(&self, camera: &Camera) -> Instance {
        let behind = -camera.ahead(self.foot());
        if !self.gives_way || behind <= 0.5 {
            return self.instance;
        }
        let Camera { eye, subject, .. } = *camera;
        let rise =
            (eye.y - subject.y) * (behind - self.spread * 0.5) / (-camera.ahead(eye)).max(0.1);
        let sight_line = subject.y + 0.6 + rise;
        let aside =
            distance_to_segment(self.foot().xz(), subject.xz(), eye.xz()) - self.spread * 0.7;
        let ramp = |metres: f32| metres.clamp(0.0, 1.0);
        let hiding = ramp(behind - 0.5)
            * ramp(1.2 - aside)
            * ramp(self.foot().y + self.height - sight_line)
            * ramp(self.height - 2.6);
        Instance { y_scale: 1.0 - (1.0 - OCCLUDER_Y_SCALE) * hiding, ..self.instance }
    }

    /// The furthest points of the model's shadow in each of some directions.
    fn shadow_outline(&self, model: &Model) -> Vec<Vec2> {
        let rotation = Quat::from_array(self.instance.rotation);
        let projected = model.positions(Pose::REST).into_iter().map(|position| {
            let point = rotation * position * self.instance.scale;
            self.foot().xz() + point.xz() - SUN.xz() / SUN.y * point.y.max(0.0)
        });
        let projected: Vec<_> = projected.collect();
        let sides = if self.height > 2.0 { 10 } else { 6 };
        let outline = (0..sides).filter_map(|side| {
            let direction = Vec2::from_angle(side as f32 * TAU / sides as f32);
            projected.iter().copied().max_by(|a, b| a.dot(direction).total_cmp(&b.dot(direction)))
        });
        outline.dedup().collect()
    }
}
