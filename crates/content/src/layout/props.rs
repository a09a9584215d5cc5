//! Where a zone's props stand, and the ground that they block.

use std::f32::consts::TAU;

use glam::Vec2;
use navigation::{Obstacle, Terrain, noise, scatter_hash};

use super::ground::Ground;
use crate::{
    Catalog, Collider, ModelAsset, Ref,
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
    pub(crate) models: &'a Catalog<ModelAsset>,
    pub(crate) ground: &'a Ground,
    pub(crate) seed: u32,
    pub(crate) metres: f32,
}

impl PropPlacer<'_> {
    /// The zone with its ponds, and with the solid props that stand from `min` to `max`.
    pub(crate) fn terrain(&self, min: Vec2, max: Vec2) -> Terrain {
        let models = self.models.items();
        let solid = self.within(min, max, |asset| asset.collider.is_some());
        let props = solid.into_iter().filter_map(|prop| match models[prop.model].collider? {
            Collider::Radius(radius) => Some(Obstacle::circle(prop.position, radius * prop.scale)),
            Collider::Size(size) => {
                Some(Obstacle::block(prop.position, size * prop.scale, prop.radians))
            }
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
        let listed =
            zone.props.iter().filter(|prop| wanted(&prop.model)).map(|prop| PropInstance {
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
            (first.y..=last.y).flat_map(move |z| {
                (first.x..=last.x).filter_map(move |x| self.scattered_prop(scatter, layer, x, z))
            })
        });
        listed
            .chain(scattered)
            .filter(|prop| prop.position.cmpge(min).all() && prop.position.cmplt(max).all())
            .collect()
    }

    /// The prop, if any, in one square of a scatter's grid.
    fn scattered_prop(
        &self,
        scatter: &Scatter,
        layer: u32,
        x: i32,
        z: i32,
    ) -> Option<PropInstance> {
        let seed = self.seed.wrapping_add(layer << 8);
        let roll = |purpose: u32| scatter_hash(seed.wrapping_add(purpose), x, z);
        let position = (Vec2::new(x as f32, z as f32) + 0.1 + 0.8 * Vec2::new(roll(1), roll(2)))
            * scatter.spacing;
        if 0.5 + 0.5 * noise(seed, position / PATCH_METRES) + 0.3 * (roll(3) - 0.5)
            > scatter.cover * 1.15
        {
            return None;
        }
        let asset = &self.models[&scatter.model];
        let inside = position.min_element() >= 0.0 && position.max_element() < self.metres;
        let water = self.ground.distance_to_water(position);
        let fits = match scatter.on {
            Habitat::Rim => !inside,
            Habitat::Water => inside && water < -1.0,
            Habitat::Shore => {
                inside
                    && (-0.4..0.8).contains(&water)
                    && self.ground.distance_to_path(position) > 0.5
            }
            Habitat::Land if asset.collider.is_some() => {
                inside
                    && water > 2.5
                    && self.ground.distance_to_clearing(position) > 0.0
                    && self.ground.distance_to_path(position) > 2.0
            }
            Habitat::Land => inside && water > 1.5 && self.ground.distance_to_path(position) > 0.4,
        };
        let scale = asset.scale * (0.8 + 0.4 * roll(4));
        fits.then(|| PropInstance {
            model: scatter.model.index(),
            position,
            radians: roll(5) * TAU,
            is_compact: true,
            scale,
        })
    }
}
