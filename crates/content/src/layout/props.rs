//! Where a zone's props stand.

use std::f32::consts::TAU;

use glam::{IVec2, Quat, Vec2, Vec3, Vec3Swizzles};
use navigation::{Placement, at_height, noise, scatter_hash};

use super::ground::Ground;
use crate::{
    Collider, ModelAsset, Models,
    zone::{Habitat, Prop, Scatter, Zone},
};

/// The width of a patch of scattered props.
const PATCH_METRES: f32 = 19.0;

/// Ground within this height of the water's level is its shore.
const SHORE_METRES: f32 = 0.25;

/// One prop in the world.
#[derive(Clone, Copy, Debug)]
pub struct PropInstance {
    /// Its position in [`crate::Pack::models`].
    pub model: usize,
    pub position: Vec3,
    pub rotation: Quat,
    /// Including the model's own scale.
    pub scale: f32,
    /// Whether its shadow is much like its outline, as a maze's or a bridge's is not.
    pub is_compact: bool,
}

impl PropInstance {
    /// A space's first shapes are those of the pack's models.
    pub(super) fn placement(self) -> Placement {
        Placement {
            shape: self.model as u32,
            position: self.position,
            rotation: self.rotation,
            scale: self.scale,
        }
    }
}

/// All that decides the props of a zone that is opened `metres` wide.
#[derive(Clone, Copy)]
pub(crate) struct PropPlacer<'a> {
    pub(crate) zone: &'a Zone,
    pub(crate) models: &'a Models,
    pub(crate) ground: &'a Ground,
    pub(crate) seed: u32,
    pub(crate) metres: f32,
}

impl PropPlacer<'_> {
    /// The most by which a scattered prop is larger than its model.
    pub(super) const LARGEST_SCATTERED: f32 = 1.2;

    /// Those that the zone's file lists, from `min` up to, but not at, `max`.
    pub(super) fn listed(self, min: Vec2, max: Vec2) -> impl Iterator<Item = PropInstance> {
        let stretch = self.metres / self.zone.metres;
        let listed =
            self.zone.props.iter().filter(move |prop| is_within(prop.at.xz * stretch, min, max));
        listed.filter_map(move |prop| self.listed_prop(prop))
    }

    /// The props of the `wanted` scatters that stand from `min` up to, but not at, `max`.
    pub(super) fn scattered(
        self,
        min: Vec2,
        max: Vec2,
        wanted: impl Fn(&Scatter, &ModelAsset) -> bool,
    ) -> impl Iterator<Item = PropInstance> {
        let layers = self.zone.scatter.iter().zip(1..);
        let layers = layers.filter(move |(scatter, _)| {
            self.models.get(&scatter.model).is_some_and(|asset| wanted(scatter, asset))
        });
        let props = layers.flat_map(move |(scatter, layer)| {
            let first = (min / scatter.spacing).floor().as_ivec2();
            let last = (max / scatter.spacing).floor().as_ivec2();
            let row = move |z| (first.x..=last.x).map(move |x| IVec2::new(x, z));
            let cells = (first.y..=last.y).flat_map(row);
            cells.filter_map(move |cell| self.scattered_prop(scatter, layer, cell))
        });
        props.filter(move |prop| is_within(prop.position.xz(), min, max))
    }

    fn listed_prop(&self, prop: &Prop) -> Option<PropInstance> {
        let point = prop.at.xz * (self.metres / self.zone.metres);
        let asset = self.models.get(&prop.model)?;
        Some(PropInstance {
            model: prop.model.index(),
            position: at_height(point, prop.at.y.unwrap_or_else(|| self.ground.height(point))),
            rotation: prop.turn.rotation(),
            scale: prop.scale * asset.scale,
            is_compact: !matches!(asset.collider, Collider::Mesh)
                && prop.turn.degrees().xz() == Vec2::ZERO,
        })
    }

    /// The prop, if any, in one square of a scatter's grid.
    fn scattered_prop(&self, scatter: &Scatter, layer: u32, cell: IVec2) -> Option<PropInstance> {
        let seed = self.seed.wrapping_add(layer << 8);
        let roll = |purpose: u32| scatter_hash(seed.wrapping_add(purpose), cell.x, cell.y);
        let jitter = 0.8 * Vec2::new(roll(1), roll(2));
        let position = (cell.as_vec2() + 0.1 + jitter) * scatter.spacing;
        let bareness = 0.5 + 0.5 * noise(seed, position / PATCH_METRES) + 0.3 * (roll(3) - 0.5);
        if bareness > scatter.cover * 1.15 {
            return None;
        }
        let asset = &self.models[&scatter.model];
        let inside = position.min_element() >= 0.0 && position.max_element() < self.metres;
        let water = self.ground.distance_to_water(position);
        let path = || self.ground.distance_to_path(position);
        let clearing = || self.ground.distance_to_clearing(position);
        let is_solid = asset.is_solid();
        let fits = match scatter.on {
            Habitat::Rim => !inside,
            Habitat::Water => inside && water < -1.0,
            Habitat::Shore => inside && (-0.4..0.8).contains(&water) && path() > 0.5,
            Habitat::Land if is_solid => inside && water > 2.5 && clearing() > 0.0 && path() > 2.0,
            Habitat::Land => inside && water > 1.5 && path() > 0.4,
        };
        if !fits && self.ground.water_level().is_none_or(|_| !inside || scatter.on == Habitat::Land)
        {
            return None;
        }
        let (ground, rise) = self.ground.surface(position);
        let depth = self.ground.water_level().map_or(f32::MIN, |level| level - ground);
        let steepest = Vec2::from_angle(self.ground.slope.to_radians());
        let is_level = rise.length() * steepest.x <= steepest.y;
        let height = match scatter.on {
            Habitat::Water if depth > SHORE_METRES => ground + depth,
            Habitat::Shore if depth.abs() < SHORE_METRES && is_level => ground,
            _ if fits && is_level && depth < -SHORE_METRES => ground,
            _ => return None,
        };
        Some(PropInstance {
            model: scatter.model.index(),
            position: at_height(position, height),
            rotation: Quat::from_rotation_y(roll(5) * TAU),
            scale: asset.scale * (0.8 + 0.4 * roll(4)),
            is_compact: !matches!(asset.collider, Collider::Mesh),
        })
    }
}

pub(super) fn is_within(point: Vec2, min: Vec2, max: Vec2) -> bool {
    point.cmpge(min).all() && point.cmplt(max).all()
}
