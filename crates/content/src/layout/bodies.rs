//! A zone instance's rigid bodies, and the static colliders around them.

use std::{ops::Range, sync::Arc, time::Duration};

use glam::{Vec3, Vec3Swizzles};
use navigation::{Footprint, Placement, TILE_METRES};
use protocol::{
    limits::{BODY_HALF_METRES, FIXED_SOLIDS},
    physics::{HeightPatch, Pose, Shape, StaticGeometry},
};
use rustc_hash::FxHashSet;

use super::floors::Floors;
use crate::{Collider, ModelAsset, Pack, Zone};

/// Metres a second. A light piece in a strong blast would otherwise leave the picture at once.
const MAX_SPEED: f32 = 14.0;

/// A zone's rigid bodies, and what they can hit.
#[derive(Debug)]
pub struct BodyLayout {
    pub stacks: Vec<BodyStack>,
    /// By body id. Each whole body is followed by the pieces that it would break into, so an id
    /// always means one thing, and there are never more bodies than these.
    pub slots: Vec<BodySlot>,
    /// What characters collide with, as far as the bodies can get.
    pub ground: Arc<StaticGeometry>,
}

/// Bodies that respawn together.
#[derive(Clone, Debug)]
pub struct BodyStack {
    pub at: Vec3,
    pub footprint: Footprint,
    /// How long it must be left alone first.
    pub respawn_delay: Duration,
    /// Positions in [`BodyLayout::slots`].
    pub slots: Range<usize>,
}

#[derive(Clone, Copy, Debug)]
pub struct BodySlot {
    /// A position in [`crate::Pack::bodies`].
    pub kind: u8,
    /// A position in [`BodyLayout::stacks`].
    pub stack: usize,
    /// `None` for a piece.
    pub home: Option<Pose>,
}

impl BodyLayout {
    /// How far a body may get from its stack. Only what is within this is solid to it.
    pub const LEASH_METRES: f32 = 64.0;

    /// `None` without stacks, and at another size than the file's, where they may not fit.
    pub(crate) fn new(pack: &Pack, zone: &Zone, floors: Floors) -> Option<Self> {
        if zone.stacks.is_empty() || floors.space.metres() != zone.metres {
            return None;
        }
        let mut stacks = Vec::new();
        let mut slots = Vec::new();
        for (stack, definition) in zone.stacks.iter().enumerate() {
            let kind = definition.kind(&pack.bodies)?;
            let at = floors.resolve(definition.at);
            let first = slots.len();
            let whole = BodySlot { kind: definition.body.index() as u8, stack, home: None };
            for pose in definition.poses(kind, &|point| floors.height_near(point, at)) {
                slots.push(BodySlot { home: Some(pose), ..whole });
                if let Some(breaks) = &kind.breaks {
                    let piece = BodySlot { kind: breaks.into.index() as u8, stack, home: None };
                    slots.extend(std::iter::repeat_n(piece, kind.pieces()));
                }
            }
            stacks.push(BodyStack {
                at,
                footprint: definition.footprint(kind),
                respawn_delay: definition.returns,
                slots: first..slots.len(),
            });
        }
        let ground = static_geometry(pack, floors, &stacks);
        Some(Self { stacks, slots, ground: Arc::new(ground) })
    }
}

/// The terrain and the solids around the stacks. If simple colliders are too many, the nearest.
fn static_geometry(pack: &Pack, floors: Floors, stacks: &[BodyStack]) -> StaticGeometry {
    const LEASH: f32 = BodyLayout::LEASH_METRES;
    let space = floors.space;
    let distance = |min: Vec3, max: Vec3| {
        let each = stacks
            .iter()
            .map(|stack| stack.at.xz().clamp(min.xz(), max.xz()).distance(stack.at.xz()));
        each.fold(f32::MAX, f32::min)
    };
    let mut ground = StaticGeometry {
        patches: Vec::new(),
        top_speed: MAX_SPEED,
        ..StaticGeometry::flat(space.metres())
    };
    let mut tiles = FxHashSet::default();
    let mut seen = FxHashSet::default();
    let mut fixed = Vec::new();
    let near = stacks
        .iter()
        .flat_map(|stack| space.geometry(stack.at.xz() - LEASH, stack.at.xz() + LEASH));
    for (corner, terrain, solids) in near.filter(|(corner, ..)| tiles.insert(corner.as_uvec2())) {
        let heights = terrain.map(|terrain| terrain.samples().to_vec());
        ground.patches.extend(heights.map(|heights| HeightPatch {
            corner,
            metres: TILE_METRES,
            heights,
        }));
        let identity = |solid: &Placement| {
            (
                solid.shape,
                solid.position.to_array().map(f32::to_bits),
                solid.rotation.to_array().map(f32::to_bits),
            )
        };
        for solid in solids.into_iter().filter(|solid| seen.insert(identity(solid))) {
            match pack
                .models
                .items()
                .get(solid.shape as usize)
                .and_then(|asset| simple_collider(&solid, asset))
            {
                Some(collider) => fixed.push((distance(solid.position, solid.position), collider)),
                None => {
                    let is_near = |[a, b, c]: &[Vec3; 3]| {
                        distance(a.min(*b).min(*c), a.max(*b).max(*c)) <= LEASH
                    };
                    ground
                        .triangles
                        .extend(solid.triangles(space.settings().shape(&solid)).filter(is_near));
                }
            }
        }
    }
    fixed.retain(|(distance, _)| *distance <= LEASH);
    fixed.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    ground.fixed = fixed.into_iter().map(|(_, collider)| collider).take(FIXED_SOLIDS).collect();
    ground
}

/// A prop's circle or box, raised to its model's height.
fn simple_collider(prop: &Placement, asset: &ModelAsset) -> Option<(Shape, Pose)> {
    let half_of = |metres: f32| (metres * prop.scale / 2.0).max(*BODY_HALF_METRES.start());
    let half_height = half_of(asset.model.height);
    let shape = match asset.collider {
        Collider::None | Collider::Mesh => return None,
        Collider::Radius(radius) => Shape::Cylinder { radius: half_of(radius * 2.0), half_height },
        Collider::Size(size) => {
            Shape::Cuboid { half: Vec3::new(half_of(size.x), half_height, half_of(size.y)) }
        }
    };
    Some((shape, Pose::of(prop.position + prop.rotation * Vec3::Y * half_height, prop.rotation)))
}
