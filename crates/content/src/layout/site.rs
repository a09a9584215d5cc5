//! All that decides the shape of a zone that is opened at some size, and baking it.

use std::sync::Arc;

use glam::{Vec2, Vec3Swizzles};
use navigation::{BakeError, BakeSource, Placement, Space, SpaceSettings, TerrainSettings};
use rayon::prelude::*;

use super::{
    cache,
    ground::Ground,
    props::{PropInstance, PropPlacer},
};
use crate::{Pack, Zone, zone::Habitat};

pub(crate) struct Site<'a> {
    pack: &'a Pack,
    zone: &'a Zone,
    metres: f32,
    seed: u32,
    pub(crate) ground: Ground,
}

impl<'a> Site<'a> {
    pub(crate) fn new(pack: &'a Pack, zone: &'a Zone, metres: f32, seed: u32) -> Self {
        let slope = zone.terrain_slope.unwrap_or(pack.rules.agent().slope);
        Self {
            pack,
            zone,
            metres,
            seed,
            ground: Ground::new(zone, seed, metres / zone.metres, slope),
        }
    }

    /// Its space, from a cache if that has it.
    pub(crate) fn bake(&self) -> Result<Arc<Space>, BakeError> {
        let Self { pack, zone, metres, seed, ref ground } = *self;
        let placer = PropPlacer { zone, models: &pack.models, ground, seed, metres };
        let settings = self.settings();
        let is_solid = |prop: &PropInstance| settings.shapes[prop.model].is_some();
        let level = (pack.models.items().len()..settings.shapes.len())
            .map(|shape| Placement::fixed(shape as u32));
        let listed: Vec<_> = placer
            .listed(Vec2::MIN, Vec2::MAX)
            .filter(is_solid)
            .map(PropInstance::placement)
            .chain(level)
            .collect();
        let boxes: Vec<_> =
            listed.iter().map(|solid| solid.bounds(settings.shape(solid))).collect();
        let scattered = zone.scatter.iter().filter_map(|scatter| pack.models.get(&scatter.model));
        let reach = scattered.filter_map(|asset| {
            let [min, max] = asset.shape()?.bounds();
            Some(
                min.abs().max(max.abs()).xz().length()
                    * asset.scale
                    * PropPlacer::LARGEST_SCATTERED,
            )
        });
        let reach = reach.fold(0.0, f32::max);

        let solids = |min: Vec2, max: Vec2| {
            let near = listed
                .iter()
                .zip(&boxes)
                .filter(|(_, [low, high])| (low.xz().cmple(max) & high.xz().cmpge(min)).all());
            let scattered = placer.scattered(min - reach, max + reach, |scatter, asset| {
                scatter.on != Habitat::Rim && asset.is_solid()
            });
            near.map(|(solid, _)| *solid).chain(scattered.map(PropInstance::placement)).collect()
        };
        let source = BakeSource { height: &|point| ground.sample(point), solids: &solids };
        cache::get_or_bake(&zone.name, self.key(&settings, &listed), settings.clone(), &source)
    }

    /// The shapes are those of the pack's models, and then the level's.
    fn settings(&self) -> SpaceSettings {
        let Self { pack, zone, metres, ref ground, .. } = *self;
        let mut shapes = vec![None; pack.models.items().len()];
        let used = zone
            .props
            .iter()
            .map(|prop| &prop.model)
            .chain(zone.scatter.iter().map(|scatter| &scatter.model));
        for (model, asset) in used.filter_map(|model| Some((model, pack.models.get(model)?))) {
            shapes[model.index()] = asset.shape().cloned();
        }
        shapes.extend(zone.level.iter().flat_map(|level| &level.shapes).cloned().map(Some));
        SpaceSettings {
            metres,
            agent: pack.rules.agent(),
            terrain: zone
                .terrain
                .then_some(TerrainSettings { spacing: ground.spacing(), slope: ground.slope }),
            water: ground.water_level(),
            ponds: ground.ponds().collect(),
            shapes,
        }
    }

    /// A hash of everything that baking reads, and of the code that does it.
    fn key(&self, settings: &SpaceSettings, listed: &[Placement]) -> [u8; 32] {
        let zone = self.zone;
        let shapes: Vec<_> = settings
            .shapes
            .par_iter()
            .map(|shape| shape.as_ref().map(|shape| shape.digest()))
            .collect();
        let scales: Vec<_> = zone
            .scatter
            .iter()
            .map(|scatter| self.pack.models.get(&scatter.model).map(|asset| asset.scale))
            .collect();
        // A load test's seed then costs no bake of a zone in which it changes nothing.
        let is_seeded = zone.hills > 0.0 || !zone.scatter.is_empty() || !zone.ponds.is_empty();
        let ground = (
            zone.metres,
            zone.hills,
            &zone.paths,
            &zone.clearings,
            zone.heights.as_ref().map(|heights| heights.digest),
        );
        let inputs = (
            env!("BAKER_HASH"),
            settings,
            shapes,
            listed,
            ground,
            &zone.scatter,
            scales,
            is_seeded.then_some(self.seed),
        );
        protocol::sha256(format!("{inputs:?}").as_bytes())
    }
}
