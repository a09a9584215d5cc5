//! Which bodies are near a point. Most lie still, so this is kept up rather than built each tick.

use glam::{IVec2, Vec2, Vec3Swizzles};
use protocol::physics::Pose;
use rustc_hash::FxHashMap;

const BUCKET_METRES: f32 = 4.0;

#[derive(Default)]
pub(super) struct BodyGrid(FxHashMap<IVec2, Vec<usize>>);

impl BodyGrid {
    #[inline]
    pub(super) fn shift(&mut self, index: usize, from: Option<Pose>, to: Option<Pose>) {
        let [from, to] = [from, to].map(|pose| pose.map(|pose| bucket_of(pose.position().xz())));
        if from == to {
            return;
        }
        if let Some(members) = from.and_then(|bucket| self.0.get_mut(&bucket)) {
            members.retain(|member| *member != index);
        }
        if let Some(bucket) = to {
            self.0.entry(bucket).or_default().push(index);
        }
    }

    /// All whose centres are within `radius` of `centre` along the ground, and some beyond.
    pub(super) fn around(&self, centre: Vec2, radius: f32) -> impl Iterator<Item = usize> {
        let min = bucket_of(centre - radius);
        let max = bucket_of(centre + radius);
        let square =
            (min.y..=max.y).flat_map(move |z| (min.x..=max.x).map(move |x| IVec2::new(x, z)));
        square.filter_map(move |bucket| self.0.get(&bucket)).flatten().copied()
    }
}

#[inline]
fn bucket_of(point: Vec2) -> IVec2 {
    (point / BUCKET_METRES).as_ivec2()
}
