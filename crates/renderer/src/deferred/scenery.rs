//! What never moves in a zone, on the device: its level, its listed props, and its scattered props
//! in cells that are made as views come near.

use std::{
    ops::Range,
    sync::{Arc, Weak},
};

use content::{PropInstance, ZoneLayout, model::Light};
use glam::{Affine3A, IVec2, Quat, Vec2, Vec3, Vec3Swizzles};
use itertools::iproduct;
use rustc_hash::FxHashMap;

use super::{
    actors::Instance,
    frustum::{Frustum, distance_to_box},
    geometry::{Geometry, GeometryStore},
    lights::FixedLight,
    pool::{Block, Pool},
    poses::PoseStore,
    shadow_maps::TileSet,
    terrain::{self, ZoneTerrain},
};
use crate::Gpu;

/// Scattered props that one zone keeps, at 80 bytes each: enough for forty views far apart.
const MOST_PROPS: usize = 600_000;

/// Scatters are drawn to one of two distances, by their size.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Tier {
    Small,
    Large,
}

impl Tier {
    /// A dense scatter counts as small, or its cells would take too long to make.
    fn of(spacing: f32, reach: f32) -> Self {
        if spacing >= 3.0 && reach >= 1.2 { Self::Large } else { Self::Small }
    }

    fn cell_metres(self) -> f32 {
        [32.0, 128.0][self as usize]
    }

    pub(super) fn range(self) -> f32 {
        [110.0, 700.0][self as usize]
    }
}

struct Cell {
    instances: Block,
    bounds: [Vec3; 2],
    lights: Vec<Light>,
    last_use: u64,
}

/// What puts props on the device.
pub(super) struct PropWriter<'a> {
    pub(super) pool: &'a mut Pool<Instance>,
    pub(super) poses: &'a PoseStore,
    pub(super) first_mesh: u32,
}

pub(super) struct ZoneScenery {
    pub(super) layout: Weak<ZoneLayout>,
    pub(super) level: Option<(Arc<Geometry>, Block)>,
    pub(super) listed: Block,
    /// Those of the level and of the listed props.
    pub(super) lights: Vec<FixedLight>,
    pub(super) terrain: Option<ZoneTerrain>,
    pub(super) tiles: TileSet,
    cells: FxHashMap<(Tier, IVec2), Cell>,
    props: usize,
    uses: u64,
}

/// A tier's cells that are in a frustum, and within `metres` of a point.
pub(super) struct CellQuery<'a> {
    pub(super) tier: Tier,
    pub(super) frustum: &'a Frustum,
    pub(super) centre: Vec3,
    pub(super) metres: f32,
    /// How many of them may be made for it.
    pub(super) budget: usize,
}

/// The scattered props that a pass may see, and their lights.
#[derive(Default)]
pub(super) struct Scattered {
    pub(super) instances: Vec<Range<u32>>,
    pub(super) lights: Vec<Light>,
}

impl ZoneScenery {
    pub(super) fn new(
        gpu: &Gpu,
        layout: &Arc<ZoneLayout>,
        geometry: &mut GeometryStore,
        patterns: &terrain::Patterns,
        writer: &mut PropWriter,
    ) -> Self {
        let zone = layout.zone();
        let props = layout.fixed_props();
        let of_level =
            zone.level.iter().flat_map(|level| &level.lights).map(|it| FixedLight::bare(*it));
        let of_props = props
            .iter()
            .flat_map(|prop| lights_of(prop, layout).map(|it| FixedLight::in_prop(it, prop.scale)));
        let level = zone.level.as_ref().map(|level| {
            let geometry = geometry.level(level);
            let in_place = |mesh| Instance::rigid(mesh, Vec3::ZERO, Quat::IDENTITY, 1.0);
            let pieces =
                writer.pool.add(&geometry.meshes.range.clone().map(in_place).collect::<Vec<_>>());
            (geometry, pieces)
        });
        Self {
            layout: Arc::downgrade(layout),
            level,
            lights: of_level.chain(of_props).collect(),
            listed: writer.write(&props, layout, terrain::RANGE_METRES),
            terrain: zone.terrain.then(|| ZoneTerrain::new(gpu, layout, patterns)),
            tiles: TileSet::default(),
            cells: FxHashMap::default(),
            props: 0,
            uses: 0,
        }
    }

    /// Drops the cells that have gone unused, once there are too many.
    pub(super) fn begin_batch(&mut self) {
        self.uses += 1;
        self.terrain.iter_mut().for_each(ZoneTerrain::begin_batch);
        if let Some(cutoff) =
            super::pool::idle_cutoff(self.uses).filter(|_| self.props > MOST_PROPS)
        {
            self.cells.retain(|_, cell| cell.last_use > cutoff);
            self.props = self.cells.values().map(Cell::weight).sum();
        }
    }

    pub(super) fn add_scattered(
        &mut self,
        into: &mut Scattered,
        layout: &ZoneLayout,
        writer: &mut PropWriter,
        query: CellQuery,
    ) {
        let CellQuery { tier, frustum, centre, metres, mut budget } = query;
        let side = tier.cell_metres();
        let limits = [-terrain::APRON_METRES, layout.space.metres() + terrain::APRON_METRES];
        let [min, max] = limits.map(Vec2::splat);
        let [first, last] = [-metres, metres]
            .map(|by| ((centre.xz() + by).clamp(min, max) / side).floor().as_ivec2());
        for cell in iproduct!(first.y..=last.y, first.x..=last.x).map(|(z, x)| IVec2::new(x, z)) {
            let corner = cell.as_vec2() * side;
            // Until it is made, only its place on the map is known. Those behind a camera are made
            // too, so that turning shows no gap.
            if !self.cells.contains_key(&(tier, cell)) {
                let gap = centre.xz().clamp(corner, corner + side).distance(centre.xz());
                if gap > metres || budget == 0 {
                    continue;
                }
                budget -= 1;
                let made = Cell::new(layout, writer, tier, corner);
                self.props += made.weight();
                self.cells.insert((tier, cell), made);
            }
            let Some(cell) = self.cells.get_mut(&(tier, cell)) else { continue };
            cell.last_use = self.uses;
            if !cell.instances.range.is_empty()
                && distance_to_box(centre, cell.bounds) <= metres
                && frustum.sees_box(cell.bounds)
            {
                into.instances.push(cell.instances.range.clone());
                into.lights.extend(&cell.lights);
            }
        }
    }
}

impl Cell {
    fn new(layout: &ZoneLayout, writer: &mut PropWriter, tier: Tier, corner: Vec2) -> Self {
        let wanted = |spacing, reach| Tier::of(spacing, reach) == tier;
        let props = layout.scattered_props_in(corner, corner + tier.cell_metres(), wanted);
        let props: Vec<_> =
            props.filter(|prop| terrain::is_on_apron(layout, prop.position.xz())).collect();
        let bounds = props.iter().fold([Vec3::MAX, Vec3::MIN], |[min, max], prop| {
            let reach = layout.prop_reach(prop);
            [min.min(prop.position - reach), max.max(prop.position + reach)]
        });
        Self {
            instances: writer.write(&props, layout, tier.range()),
            bounds,
            lights: props.iter().flat_map(|prop| lights_of(prop, layout)).collect(),
            last_use: 0,
        }
    }

    /// An empty one takes some memory too.
    fn weight(&self) -> usize {
        self.instances.range.len() + 8
    }
}

impl PropWriter<'_> {
    fn write(&mut self, props: &[PropInstance], layout: &ZoneLayout, range: f32) -> Block {
        let instances = props.iter().map(|prop| {
            let PropInstance { model, position, rotation, scale, is_compact } = *prop;
            let asset = &layout.pack().models[model];
            let gives_way = is_compact && !asset.stops_camera(scale);
            Instance {
                extra: Vec3::new(
                    asset.model.horizontal_radius * scale,
                    asset.model.height * scale,
                    range,
                ),
                flags: Instance::IS_PROP | if gives_way { Instance::GIVES_WAY } else { 0 },
                pose: self.poses.at_rest(model),
                ..Instance::rigid(self.first_mesh + model as u32, position, rotation, scale)
            }
        });
        self.pool.add(&instances.collect::<Vec<_>>())
    }
}

fn lights_of<'a>(
    prop: &PropInstance,
    layout: &'a ZoneLayout,
) -> impl Iterator<Item = Light> + use<'a> {
    let matrix = Affine3A::from_scale_rotation_translation(
        Vec3::splat(prop.scale),
        prop.rotation,
        prop.position,
    );
    layout.pack().models[prop.model].model.lights.iter().map(move |light| light.placed(matrix))
}
