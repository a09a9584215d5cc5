//! A zone's `stacks`: where its rigid bodies stand until they are disturbed.

use std::time::Duration;

use glam::{Quat, UVec3, Vec2, Vec3, Vec3Swizzles};
use navigation::Footprint;
use protocol::{Point, physics::Pose};
use serde::Deserialize;
use serde_inline_default::serde_inline_default;

use crate::{BodyKind, Catalog, Ref, check::Checker};

/// Bodies along one side of a stack.
const MAX_IN_A_ROW: u32 = 64;

#[serde_inline_default]
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StackFile {
    pub(crate) body: Ref<BodyKind>,
    pub(crate) at: Point,
    #[serde(default)]
    turn: f32,
    /// Across, up and deep.
    #[serde_inline_default(UVec3::ONE)]
    pub(crate) count: UVec3,
    #[serde(default)]
    pyramid: bool,
    /// Metres between neighbours in a layer.
    #[serde_inline_default(0.05)]
    gap: f32,
    #[serde_inline_default(Duration::from_secs(30))]
    #[serde(with = "humantime_serde")]
    pub(crate) returns: Duration,
    /// Its numbers are in range, so it can be laid out whatever else is wrong.
    #[serde(skip)]
    is_valid: bool,
}

impl StackFile {
    pub(super) fn check(&mut self, metres: f32, kinds: &Catalog<BodyKind>, check: &mut Checker) {
        check.resolve("body", [&mut self.body], kinds);
        let before = check.found();
        check.point("at", self.at, metres);
        check.range("turn", self.turn, -360.0..=360.0, "degrees");
        check.range("gap", self.gap, 0.0..=8.0, "metres");
        check.range("returns", self.returns.as_secs_f32(), 1.0..=1800.0, "seconds");
        let UVec3 { x: across, y: up, z: deep } = self.count;
        if [across, up, deep].iter().any(|count| !(1..=MAX_IN_A_ROW).contains(count)) {
            let message = format!("has count {}", self.count);
            check.fail("count", format!("{message}; each must be from 1 to {MAX_IN_A_ROW}"));
        } else if self.pyramid && up > across {
            let message = format!("has a pyramid {up} high and {across} across");
            check.fail("count", format!("{message}; it cannot be higher than it is wide"));
        }
        self.is_valid = check.found() == before;
    }

    pub(crate) fn kind<'a>(&self, kinds: &'a Catalog<BodyKind>) -> Option<&'a BodyKind> {
        kinds.get(&self.body).filter(|_| self.is_valid)
    }

    /// How many bodies it has, counting the pieces that they break into.
    pub(super) fn body_count(&self, kinds: &Catalog<BodyKind>) -> Option<usize> {
        let each = 1 + self.kind(kinds)?.pieces();
        Some(self.layers().map(|(across, deep)| (across * deep) as usize * each).sum())
    }

    /// How many stand across and deep in each layer, from the bottom.
    fn layers(&self) -> impl Iterator<Item = (u32, u32)> {
        let count = self.count;
        let step = u32::from(self.pyramid);
        let insets = (0..count.y).map(move |layer| layer * step);
        insets.map(move |inset| (count.x - inset, count.z.saturating_sub(inset).max(1)))
    }

    /// From the bottom up. `floor` gives the height that a body at a point of the map stands on.
    pub(crate) fn poses(
        &self,
        kind: &BodyKind,
        floor: &impl Fn(Vec2) -> f32,
    ) -> impl Iterator<Item = Pose> {
        let size = kind.size();
        let turn = Quat::from_rotation_y(self.turn.to_radians());
        let foot = Vec3::new(self.at.xz.x, 0.0, self.at.xz.y);
        let pitch = size.xz() + self.gap;
        self.layers().zip(0_u32..).flat_map(move |((across, deep), layer)| {
            let middle = Vec2::new(across as f32 - 1.0, deep as f32 - 1.0) / 2.0;
            (0..across * deep).map(move |index| {
                let tile = Vec2::new((index % across) as f32, (index / across) as f32);
                let offset = (tile - middle) * pitch;
                let height = (layer as f32 + 0.5) * size.y;
                let centre = foot + turn * Vec3::new(offset.x, height, offset.y);
                Pose::of(centre + Vec3::Y * floor(centre.xz()), turn)
            })
        })
    }

    pub(crate) fn footprint(&self, kind: &BodyKind) -> Footprint {
        let size = self.count.xz().as_vec2() * (kind.size().xz() + self.gap) - self.gap;
        Footprint::block(self.at.xz, size, self.turn.to_radians())
    }
}
