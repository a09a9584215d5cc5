//! `bodies.toml`: kinds of rigid body, which characters push and skills throw.

use std::f32::consts::PI;

use glam::Vec3;
use protocol::physics::Shape;
use serde::Deserialize;
use serde_inline_default::serde_inline_default;

use crate::{Catalog, ModelAsset, Models, Ref, check::Checker};

/// Newton seconds in a skill's force.
pub(crate) const MAX_FORCE: f32 = 100_000.0;

#[serde_inline_default]
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BodyKind {
    /// Its origin is the middle of the shape's underside.
    pub model: Ref<ModelAsset>,
    shape: BodyShape,
    /// Kilograms.
    pub mass: f32,
    #[serde_inline_default(0.6)]
    pub friction: f32,
    /// The share of its speed that it keeps in a bounce.
    #[serde_inline_default(0.1)]
    pub bounce: f32,
    /// How fast it loses speed and spin, a second.
    #[serde_inline_default(0.4)]
    pub drag: f32,
    pub breaks: Option<Breakage>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum BodyShape {
    Box { size: Vec3 },
    Ball { radius: f32 },
    Cylinder { radius: f32, height: f32 },
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Breakage {
    /// The least force that breaks it.
    pub force: f32,
    pub into: Ref<BodyKind>,
    pub pieces: u8,
}

impl BodyKind {
    /// The sides of a box around it, while it is upright.
    #[inline]
    pub fn size(&self) -> Vec3 {
        match self.shape {
            BodyShape::Box { size } => size,
            BodyShape::Ball { radius } => Vec3::splat(radius * 2.0),
            BodyShape::Cylinder { radius, height } => Vec3::new(radius * 2.0, height, radius * 2.0),
        }
    }

    /// Half of its longest side, which stands for its extent however it lies.
    #[inline]
    pub fn radius(&self) -> f32 {
        self.size().max_element() / 2.0
    }

    pub fn shape(&self) -> Shape {
        match self.shape {
            BodyShape::Box { size } => Shape::Cuboid { half: size / 2.0 },
            BodyShape::Ball { radius } => Shape::Ball { radius },
            BodyShape::Cylinder { radius, height } => {
                Shape::Cylinder { radius, half_height: height / 2.0 }
            }
        }
    }

    /// Kilograms a cubic metre.
    pub fn density(&self) -> f32 {
        let filled = match self.shape {
            BodyShape::Box { .. } => 1.0,
            BodyShape::Ball { .. } => PI / 6.0,
            BodyShape::Cylinder { .. } => PI / 4.0,
        };
        self.mass / (self.size().element_product() * filled)
    }

    /// How many pieces it breaks into.
    pub fn pieces(&self) -> usize {
        self.breaks.as_ref().map_or(0, |breaks| breaks.pieces.into())
    }

    /// `None` if its shape is invalid, which would make a second problem of every stack of it.
    pub(crate) fn checked(mut self, models: &Models, check: &mut Checker) -> Option<Self> {
        check.resolve("model", [&mut self.model], models);
        check.range("friction", self.friction, 0.0..=2.0, "");
        check.range("bounce", self.bounce, 0.0..=0.9, "");
        check.range("drag", self.drag, 0.0..=10.0, "");
        if let Some(breaks) = &self.breaks {
            check.within("breaks").range("force", breaks.force, 1.0..=MAX_FORCE, "newton seconds");
            check.within("breaks").range("pieces", breaks.pieces, 1..=8, "");
        }
        let mut sides = self.size().to_array().into_iter();
        if let Some(side) = sides.find(|side| !(0.05..=8.0).contains(side)) {
            check.fail("shape", format!("is {side} metres across; it must be from 0.05 to 8"));
            return None;
        }
        let density = self.density();
        if !(1.0..=20_000.0).contains(&density) {
            let message = format!("has mass {}, which is {density:.1} kg a cubic metre", self.mass);
            check.fail("mass", format!("{message}; it must be from 1 to 20000"));
        }
        Some(self)
    }

    /// Pieces are kinds of body too, so they are resolved once all have been read.
    pub(crate) fn link(&mut self, ids: &Catalog<Self>, breakable: &[String], check: &mut Checker) {
        let Some(Breakage { into, .. }) = &mut self.breaks else { return };
        let mut check = check.within("breaks");
        check.resolve("into", [&mut *into], ids);
        if breakable.contains(&into.id) {
            let message = format!("breaks into \"{}\", which breaks too", into.id);
            check.fail("into", format!("{message}; name a body without `breaks`"));
        }
    }
}
