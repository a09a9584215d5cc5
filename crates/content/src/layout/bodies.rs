//! A zone instance's rigid bodies, and the static colliders around them.

use std::{ops::Range, sync::Arc, time::Duration};

use glam::{Quat, Vec2, Vec3};
use navigation::{Obstacle, at_height};
use protocol::{
    limits::{BODY_HALF_METRES, FIXED_SOLIDS},
    physics::{Pose, Shape, StaticGeometry},
};

use super::props::{PropInstance, PropPlacer};
use crate::{BodyKind, Catalog, Collider, ModelAsset};

/// Metres a second. A light piece in a strong blast would otherwise leave the picture at once.
const MAX_SPEED: f32 = 14.0;

/// A zone's rigid bodies, and what they can hit.
#[derive(Debug)]
pub struct BodyLayout {
    pub stacks: Vec<BodyStack>,
    /// By body id. Each whole body is followed by the pieces that it would break into, so an id
    /// always means one thing, and there are never more bodies than these.
    pub slots: Vec<BodySlot>,
    /// Flat, like the plane that the rules run on.
    pub ground: Arc<StaticGeometry>,
}

/// Bodies that respawn together.
#[derive(Clone, Debug)]
pub struct BodyStack {
    pub at: Vec2,
    pub footprint: Obstacle,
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
    /// How far a body may get from its stack. Only props within this are solid to it.
    pub const LEASH_METRES: f32 = 64.0;

    /// `None` without stacks, and at another size than the file's, where they may not fit.
    pub(super) fn new(props: &PropPlacer, kinds: &Catalog<BodyKind>) -> Option<Self> {
        if props.zone.stacks.is_empty() || props.metres != props.zone.metres {
            return None;
        }
        let mut stacks = Vec::new();
        let mut slots = Vec::new();
        for (stack, definition) in props.zone.stacks.iter().enumerate() {
            let kind = &kinds[&definition.body];
            let first = slots.len();
            let whole = BodySlot { kind: definition.body.index() as u8, stack, home: None };
            for pose in definition.poses(kind) {
                slots.push(BodySlot { home: Some(pose), ..whole });
                if let Some(breaks) = &kind.breaks {
                    let piece = BodySlot { kind: breaks.into.index() as u8, stack, home: None };
                    slots.extend(std::iter::repeat_n(piece, kind.pieces()));
                }
            }
            stacks.push(BodyStack {
                at: definition.at,
                footprint: definition.footprint(kind),
                respawn_delay: definition.returns,
                slots: first..slots.len(),
            });
        }
        let fixed = static_colliders(props, &stacks);
        let flat = StaticGeometry::flat(props.metres);
        let ground = StaticGeometry { fixed, top_speed: MAX_SPEED, ..flat };
        Some(Self { stacks, slots, ground: Arc::new(ground) })
    }
}

/// The props that block the way around the stacks. If they are too many, the nearest.
fn static_colliders(props: &PropPlacer, stacks: &[BodyStack]) -> Vec<(Shape, Pose)> {
    let middles = || stacks.iter().map(|stack| stack.at);
    let min = middles().fold(Vec2::INFINITY, Vec2::min) - BodyLayout::LEASH_METRES;
    let max = middles().fold(Vec2::ZERO, Vec2::max) + BodyLayout::LEASH_METRES;
    let max = max.min(Vec2::splat(props.metres));
    let solid = props.within(min.max(Vec2::ZERO), max, |asset| asset.collider.is_some());
    let distance = |to: Vec2| middles().map(|at| at.distance(to)).fold(f32::MAX, f32::min);
    let mut near: Vec<_> = solid.iter().map(|prop| (distance(prop.position), prop)).collect();
    near.retain(|(distance, _)| *distance <= BodyLayout::LEASH_METRES);
    near.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    let solids = near.iter().filter_map(|(_, prop)| collider_of(prop, &props.models[prop.model]));
    solids.take(FIXED_SOLIDS).collect()
}

/// A prop's collider, raised to its model's height.
fn collider_of(prop: &PropInstance, asset: &ModelAsset) -> Option<(Shape, Pose)> {
    let (min, max) = BODY_HALF_METRES.into_inner();
    let half_of = |metres: f32| (metres * prop.scale / 2.0).clamp(min, max);
    let half_height = half_of(asset.model.height);
    let shape = match asset.collider? {
        Collider::Radius(radius) => Shape::Cylinder { radius: half_of(radius * 2.0), half_height },
        Collider::Size(size) => {
            Shape::Cuboid { half: Vec3::new(half_of(size.x), half_height, half_of(size.y)) }
        }
    };
    let centre = at_height(prop.position, half_height);
    Some((shape, Pose::of(centre, Quat::from_rotation_y(prop.radians))))
}
