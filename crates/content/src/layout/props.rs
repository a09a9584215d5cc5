//! Where a zone's props stand, and the ground that they block.

use std::f32::consts::TAU;

use glam::{IVec2, Vec2};
use navigation::{Obstacle, Terrain, noise, scatter_hash};

use super::ground::Ground;
use crate::{
    Collider, ModelAsset, Models, Ref,
    zone::{Habitat, Scatter, Zone},
};

/// The width of a patch of scattered props.
const PATCH_METRES: f32 = 19.0;

/// One prop in the world.
#[derive(Clone, Copy, Debug)]
pub struct PropInstance {
    /// Its position in [`crate::Pack::models`].
    pub model: usize,
    pub position: Vec2,
    pub radians: f32,
    /// Including the model's own scale.
    pub scale: f32,
    /// Whether its shadow is much like its outline, as a maze's is not.
    pub is_compact: bool,
}

/// All that decides the props of a zone that is opened `metres` wide.
pub(crate) struct PropPlacer<'a> {
    pub(crate) zone: &'a Zone,
    pub(crate) models: &'a Models,
    pub(crate) ground: &'a Ground,
    pub(crate) seed: u32,
    pub(crate) metres: f32,
}

impl PropPlacer<'_> {
    /// The zone with its ponds, and with the solid props that stand from `min` to `max`.
    pub(crate) fn terrain(&self, min: Vec2, max: Vec2) -> Terrain {
        let solid = self.within(min, max, |asset| asset.collider.is_some());
        let props = solid.into_iter().filter_map(|prop| {
            let PropInstance { model, position, radians, scale, .. } = prop;
            Some(match self.models[model].collider? {
                Collider::Radius(radius) => Obstacle::circle(position, radius * scale),
                Collider::Size(size) => Obstacle::block(position, size * scale, radians),
            })
        });
        let ponds = self.ground.ponds().map(|(at, radius)| Obstacle::circle(at, radius));
        Terrain::new(self.metres, &props.chain(ponds).collect::<Vec<_>>())
    }

    /// The `wanted` props that stand from `min` up to, but not at, `max`.
    pub(super) fn within(
        &self,
        min: Vec2,
        max: Vec2,
        wanted: impl Fn(&ModelAsset) -> bool,
    ) -> Vec<PropInstance> {
        let zone = self.zone;
        let stretch = self.metres / self.zone.metres;
        let wanted = |model: &Ref<ModelAsset>| self.models.get(model).is_some_and(&wanted);
        let listed = zone.props.iter().filter(|prop| wanted(&prop.model));
        let listed = listed.map(|prop| PropInstance {
            model: prop.model.index(),
            position: prop.at * stretch,
            radians: prop.turn.to_radians(),
            scale: prop.scale * self.models[&prop.model].scale,
            is_compact: true,
        });
        let layers = zone.scatter.iter().zip(1..).filter(|(scatter, _)| wanted(&scatter.model));
        let scattered = layers.flat_map(|(scatter, layer)| {
            let first = (min / scatter.spacing).floor().as_ivec2();
            let last = (max / scatter.spacing).floor().as_ivec2();
            let row = move |z| (first.x..=last.x).map(move |x| IVec2::new(x, z));
            let cells = (first.y..=last.y).flat_map(row);
            cells.filter_map(move |cell| self.scattered_prop(scatter, layer, cell))
        });
        let is_within = |at: Vec2| at.cmpge(min).all() && at.cmplt(max).all();
        listed.chain(scattered).filter(|prop| is_within(prop.position)).collect()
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
        let is_solid = asset.collider.is_some();
        let fits = match scatter.on {
            Habitat::Rim => !inside,
            Habitat::Water => inside && water < -1.0,
            Habitat::Shore => inside && (-0.4..0.8).contains(&water) && path() > 0.5,
            Habitat::Land if is_solid => inside && water > 2.5 && clearing() > 0.0 && path() > 2.0,
            Habitat::Land => inside && water > 1.5 && path() > 0.4,
        };
        let model = scatter.model.index();
        let scale = asset.scale * (0.8 + 0.4 * roll(4));
        let radians = roll(5) * TAU;
        fits.then_some(PropInstance { model, position, radians, scale, is_compact: true })
    }
}
