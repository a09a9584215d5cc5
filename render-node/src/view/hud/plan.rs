//! What the map shows of a zone's shape: its relief, its buildings, and the storey that the player is on.

use base64::{Engine, engine::general_purpose::STANDARD};
use content::{Collider, STOREY_METRES, ZoneLayout};
use glam::{IVec3, Vec2, Vec3, Vec3Swizzles};
use itertools::Itertools;
use navigation::FloorPolygon;
use protocol::cards::{FloorPlan, Relief};

const RELIEF_PIXELS: u16 = 128;

/// A prop that is narrower than this either way, or lower, is no building.
const BUILDING_METRES: f32 = 2.5;
const MOST_BUILDINGS: usize = 1024;

/// A floor plan covers this far around the player, and is made anew for each box of the second size.
const PLAN_METRES: f32 = 44.0;
const PLAN_STEP: Vec3 = Vec3::new(12.0, 1.5, 12.0);

/// Of each kind, the nearest. They keep a plan to about 60 kB.
const MOST_POLYGONS: usize = 400;
const MOST_WALLS: usize = 800;

/// Hill shading, lit from the north-west. `None` for land that has only hills.
pub(super) fn relief(layout: &ZoneLayout) -> Option<Relief> {
    let ground = &layout.ground;
    (layout.zone().terrain && (layout.zone().has_heightmap() || ground.water_level().is_some()))
        .then_some(())?;
    let pixel = layout.space.metres() / f32::from(RELIEF_PIXELS);
    let shade = |(z, x): (u16, u16)| {
        let middle = (Vec2::new(x.into(), z.into()) + 0.5) * pixel;
        let [north_west, south_east] = [-0.5, 0.5].map(|way| ground.sample(middle + way * pixel));
        let is_water =
            ground.water_level().is_some_and(|level| north_west.midpoint(south_east) < level);
        if is_water { 0 } else { (128.0 + 80.0 * ((south_east - north_west) / pixel).atan()) as u8 }
    };
    let shades: Vec<u8> =
        (0..RELIEF_PIXELS).cartesian_product(0..RELIEF_PIXELS).map(shade).collect();
    Some(Relief { side: RELIEF_PIXELS, shades: STANDARD.encode(shades) })
}

pub(super) fn buildings(layout: &ZoneLayout) -> Vec<Vec<[f32; 2]>> {
    let outlines = layout.fixed_props().into_iter().filter_map(|prop| {
        let asset = &layout.pack().models[prop.model];
        let [min, max] = match asset.collider {
            Collider::None => return None,
            Collider::Mesh => asset.model.rest_bounds.map(|corner| corner.xz()),
            Collider::Radius(radius) => [Vec2::splat(-radius), Vec2::splat(radius)],
            Collider::Size(size) => [-size / 2.0, size / 2.0],
        };
        let corners = [min, min.with_x(max.x), max, min.with_y(max.y)];
        let placed = corners.map(|corner| {
            prop.position + prop.rotation * navigation::at_height(corner, 0.0) * prop.scale
        });
        let is_large =
            (max - min).min_element().min(asset.model.height) * prop.scale >= BUILDING_METRES;
        is_large.then(|| placed.map(rounded).into())
    });
    outlines.take(MOST_BUILDINGS).collect()
}

/// Equal for positions that have the same floor plan.
pub(super) fn plan_key(feet: Vec3) -> IVec3 {
    (feet / PLAN_STEP).round().as_ivec3()
}

pub(super) fn floor_plan(layout: &ZoneLayout, feet: Vec3) -> FloorPlan {
    let distance = |point: Vec3| point.xz().distance(feet.xz());
    let mut polygons = layout.space.polygons(feet.xz() - PLAN_METRES, feet.xz() + PLAN_METRES);
    let nearest = |polygon: &FloorPolygon| {
        polygon.corners.iter().map(|(corner, _)| distance(*corner)).fold(f32::MAX, f32::min)
    };
    polygons.sort_by_cached_key(|polygon| nearest(polygon).to_bits());
    let mut plan = FloorPlan::default();
    for polygon in polygons.iter().filter(|polygon| !polygon.is_terrain) {
        let heights = polygon.corners.iter().map(|(corner, _)| corner.y - feet.y);
        let (low, high) =
            heights.fold((f32::MAX, f32::MIN), |(low, high), y| (low.min(y), high.max(y)));
        let list = match (low > STOREY_METRES, high < -STOREY_METRES) {
            (true, _) => continue,
            (_, true) => &mut plan.below,
            _ => {
                let edges = polygon
                    .corners
                    .iter()
                    .circular_tuple_windows()
                    .filter(|((_, is_wall), _)| *is_wall);
                let walls = edges.map(|((from, _), (to, _))| [from, to].map(|end| rounded(*end)));
                plan.walls.extend(walls.map(|[[x, z], [to_x, to_z]]| [x, z, to_x, to_z]));
                &mut plan.floors
            }
        };
        if list.len() < MOST_POLYGONS {
            list.push(polygon.corners.iter().map(|(corner, _)| rounded(*corner)).collect());
        }
    }
    plan.walls.truncate(MOST_WALLS);
    plan
}

/// On the map, to a quarter of a metre, which is under a pixel and short as JSON.
pub(super) fn rounded(point: Vec3) -> [f32; 2] {
    ((point.xz() * 4.0).round() / 4.0).into()
}
