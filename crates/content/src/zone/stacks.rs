//! Where a zone's loose objects stand until they are disturbed.

use std::{ops::Range, sync::Arc, time::Duration};

use glam::{Quat, UVec3, Vec2, Vec3, Vec3Swizzles};
use navigation::{Obstacle, Terrain};
use protocol::{
    limits::{BODY_HALF_METRES, FIXED_SOLIDS, ZONE_BODIES},
    physics::{self, Pose, Shape},
};
use serde::Deserialize;

use super::{Placed, Zone, check_inside, is_inside, props::Props};
use crate::{BodyKind, Catalog, Collider, Figure, Ref, check::Check};

/// Each is compared with every other when a pack is checked.
const MOST_STACKS: usize = 256;

/// Bodies along one side of a stack.
const MOST_IN_A_ROW: u32 = 64;

/// Metres a second. A light piece in a strong blast would otherwise leave the picture at once.
const TOP_SPEED: f32 = 14.0;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct StackFile {
    body: Ref<BodyKind>,
    at: Vec2,
    #[serde(default)]
    turn: f32,
    /// Across, up and deep.
    #[serde(default = "single")]
    count: UVec3,
    #[serde(default)]
    pyramid: bool,
    /// Metres between neighbours in a layer.
    #[serde(default = "usual_gap")]
    gap: f32,
    #[serde(default = "usual_wait", with = "humantime_serde")]
    returns: Duration,
    /// Its numbers are in range, so it can be laid out whatever else is wrong.
    #[serde(skip)]
    is_sound: bool,
}

fn single() -> UVec3 {
    UVec3::ONE
}

fn usual_gap() -> f32 {
    0.05
}

fn usual_wait() -> Duration {
    Duration::from_secs(30)
}

/// A zone's loose objects, and what they can hit.
#[derive(Debug)]
pub struct Yard {
    pub stacks: Vec<Stack>,
    /// By [`physics::BodyId`]. Each whole body is followed by the pieces that it would break into,
    /// so an id always means one thing and no more bodies can come to be than these.
    pub berths: Vec<Berth>,
    /// Flat, like the plane that the rules run on.
    pub ground: Arc<physics::Ground>,
}

/// Bodies that return to their places together.
#[derive(Clone, Debug)]
pub struct Stack {
    pub at: Vec2,
    pub footprint: Obstacle,
    /// How long it must be left alone first.
    pub returns: Duration,
    /// Positions in [`Yard::berths`].
    pub berths: Range<usize>,
}

#[derive(Clone, Copy, Debug)]
pub struct Berth {
    /// A position in [`crate::Pack::bodies`].
    pub kind: u8,
    /// A position in [`Yard::stacks`].
    pub stack: usize,
    /// `None` for a piece.
    pub home: Option<Pose>,
}

impl StackFile {
    fn check(&mut self, metres: f32, kinds: &Catalog<BodyKind>, check: &mut Check) {
        check.resolve("body", [&mut self.body], kinds, "body");
        let before = check.found();
        check_inside(metres, check, "at", self.at);
        check.range("turn", self.turn, -360.0..=360.0, "degrees");
        check.range("gap", self.gap, 0.0..=8.0, "metres");
        check.range("returns", self.returns.as_secs_f32(), 1.0..=1800.0, "seconds");
        let UVec3 { x: across, y: up, z: deep } = self.count;
        if [across, up, deep].iter().any(|count| !(1..=MOST_IN_A_ROW).contains(count)) {
            let complaint = format!("has count {}", self.count);
            check.fail("count", format!("{complaint}; each must be from 1 to {MOST_IN_A_ROW}"));
        } else if self.pyramid && up > across {
            let complaint = format!("has a pyramid {up} high and {across} across");
            check.fail("count", format!("{complaint}; it cannot be higher than it is wide"));
        }
        self.is_sound = check.found() == before;
    }

    fn kind<'a>(&self, kinds: &'a Catalog<BodyKind>) -> Option<&'a BodyKind> {
        kinds.get(&self.body).filter(|_| self.is_sound)
    }

    /// How many stand across and deep in each layer, from the bottom.
    fn layers(&self) -> impl Iterator<Item = (u32, u32)> {
        let count = self.count;
        let inset = u32::from(self.pyramid);
        (0..count.y).map(move |layer| {
            (count.x - layer * inset, count.z.saturating_sub(layer * inset).max(1))
        })
    }

    /// From the bottom up.
    fn poses(&self, kind: &BodyKind) -> impl Iterator<Item = Pose> {
        let size = kind.size();
        let turn = Quat::from_rotation_y(self.turn.to_radians());
        let foot = Vec3::new(self.at.x, 0.0, self.at.y);
        let pitch = size.xz() + self.gap;
        self.layers().zip(0_u32..).flat_map(move |((across, deep), layer)| {
            let middle = Vec2::new(across as f32 - 1.0, deep as f32 - 1.0) / 2.0;
            (0..across * deep).map(move |place| {
                let tile = Vec2::new((place % across) as f32, (place / across) as f32);
                let offset = (tile - middle) * pitch;
                let height = (layer as f32 + 0.5) * size.y;
                Pose::of(foot + turn * Vec3::new(offset.x, height, offset.y), turn)
            })
        })
    }

    fn footprint(&self, kind: &BodyKind) -> Obstacle {
        let size = self.count.xz().as_vec2() * (kind.size().xz() + self.gap) - self.gap;
        Obstacle::block(self.at, size, self.turn.to_radians())
    }
}

impl Zone {
    pub(crate) fn check_stacks(&mut self, kinds: &Catalog<BodyKind>, check: &mut Check) {
        let metres = self.metres;
        check.each("stacks", &mut self.stacks, |stack, check| stack.check(metres, kinds, check));
        let bodies = |stack: &StackFile| {
            let each = 1 + stack.kind(kinds)?.pieces();
            Some(
                stack.layers().map(|(across, deep)| (across * deep) as usize).sum::<usize>() * each,
            )
        };
        let count = self.stacks.iter().filter_map(bodies).sum::<usize>();
        let before = check.found();
        check.range("stacks", self.stacks.len(), 0..=MOST_STACKS, "stacks");
        check.range("stacks", count, 0..=ZONE_BODIES, "bodies in all, counting their pieces");
        if check.found() > before {
            self.stacks.clear();
        }
    }

    /// Reports each stack that stands in something, from which physics would hurl it.
    pub(super) fn check_footing(
        &self,
        kinds: &Catalog<BodyKind>,
        terrain: &Terrain,
        check: &mut Check,
    ) {
        let mut earlier: Vec<Obstacle> = Vec::new();
        for (position, stack) in self.stacks.iter().enumerate() {
            let Some(kind) = stack.kind(kinds) else { continue };
            let lowest = stack.poses(kind).take((stack.count.x * stack.count.z) as usize);
            let feet: Vec<_> = lowest.map(|pose| pose.position().xz()).collect();
            let half = kind.size().xz().min_element() / 2.0;
            let is_clear = |foot: &Vec2| {
                terrain.is_free(*foot)
                    && is_inside(self.metres, *foot - half)
                    && is_inside(self.metres, *foot + half)
            };
            let is_taken =
                |foot: &Vec2| earlier.iter().any(|it| it.clearance(*foot).0 < half - 0.02);
            let fault = if !feet.iter().all(is_clear) {
                Some("a pond, a prop or the zone's edge; move it, or put a clearing there")
            } else {
                feet.iter().any(is_taken).then_some("another stack; move them apart")
            };
            if let Some(fault) = fault {
                let complaint = format!("has a stack at {}, which reaches into {fault}", stack.at);
                check.fail_item("stacks", position, complaint);
            }
            earlier.push(stack.footprint(kind));
        }
    }
}

impl Yard {
    /// How far a body may get from its stack. Only props within this are solid to it.
    pub const LEASH_METRES: f32 = 64.0;

    /// `None` without stacks, and at another size than the file's, where they may not fit.
    pub(super) fn new(props: &Props, kinds: &Catalog<BodyKind>) -> Option<Self> {
        if props.zone.stacks.is_empty() || props.metres != props.zone.metres {
            return None;
        }
        let mut stacks = Vec::new();
        let mut berths = Vec::new();
        for (stack, written) in props.zone.stacks.iter().enumerate() {
            let kind = &kinds[&written.body];
            let first = berths.len();
            for pose in written.poses(kind) {
                berths.push(Berth { kind: written.body.index() as u8, stack, home: Some(pose) });
                if let Some(breaks) = &kind.breaks {
                    let piece = Berth { kind: breaks.into.index() as u8, stack, home: None };
                    berths.extend(std::iter::repeat_n(piece, kind.pieces()));
                }
            }
            stacks.push(Stack {
                at: written.at,
                footprint: written.footprint(kind),
                returns: written.returns,
                berths: first..berths.len(),
            });
        }
        let fixed = fixed_solids(props, &stacks);
        let ground =
            physics::Ground { fixed, top_speed: TOP_SPEED, ..physics::Ground::flat(props.metres) };
        Some(Self { stacks, berths, ground: Arc::new(ground) })
    }
}

/// The props that block the way around the stacks. If they are too many, the nearest.
fn fixed_solids(props: &Props, stacks: &[Stack]) -> Vec<(Shape, Pose)> {
    let middles = || stacks.iter().map(|stack| stack.at);
    let min = middles().fold(Vec2::INFINITY, Vec2::min) - Yard::LEASH_METRES;
    let max = middles().fold(Vec2::ZERO, Vec2::max) + Yard::LEASH_METRES;
    let min = min.max(Vec2::ZERO);
    let max = max.min(Vec2::splat(props.metres));
    let distance =
        |prop: &Placed| middles().map(|at| at.distance(prop.position)).fold(f32::MAX, f32::min);
    let solid = props.within(min, max, |figure| figure.collider.is_some());
    let mut near: Vec<_> = solid.iter().map(|prop| (distance(prop), prop)).collect();
    near.retain(|(distance, _)| *distance <= Yard::LEASH_METRES);
    near.sort_by(|a, b| a.0.total_cmp(&b.0));
    let figures = props.figures.items();
    let solids = near.into_iter().filter_map(|(_, prop)| solid_of(prop, &figures[prop.figure]));
    solids.take(FIXED_SOLIDS).collect()
}

/// A prop's collider, raised to its model's height.
fn solid_of(prop: &Placed, figure: &Figure) -> Option<(Shape, Pose)> {
    let (least, most) = BODY_HALF_METRES.into_inner();
    let half_of = |metres: f32| (metres * prop.scale / 2.0).clamp(least, most);
    let half_height = half_of(figure.model.height);
    let shape = match figure.collider? {
        Collider::Radius(radius) => Shape::Cylinder { radius: half_of(radius * 2.0), half_height },
        Collider::Size(size) => {
            Shape::Cuboid { half: Vec3::new(half_of(size.x), half_height, half_of(size.y)) }
        }
    };
    let centre = Vec3::new(prop.position.x, half_height, prop.position.y);
    Some((shape, Pose::of(centre, Quat::from_rotation_y(prop.radians))))
}
