//! Telling replicas of the bodies that have moved. One that lies still costs nothing.

use protocol::{
    Cell,
    frame::{BodyChange, RegionPose},
    physics::BodyId,
};

use super::Bodies;
use crate::sim::replication::Regions;

/// The rules never read this.
pub(super) struct Replicated {
    /// What replicas were last told of each body.
    published: Vec<Option<(Cell, RegionPose)>>,
    /// Those that may differ from that. Each is here once, even in a realm that never publishes.
    marked: Vec<usize>,
    is_marked: Vec<bool>,
}

impl Replicated {
    pub(super) fn new(bodies: usize) -> Self {
        Self { published: vec![None; bodies], marked: Vec::new(), is_marked: vec![false; bodies] }
    }

    #[inline]
    pub(super) fn mark(&mut self, index: usize) {
        if !std::mem::replace(&mut self.is_marked[index], true) {
            self.marked.push(index);
        }
    }
}

impl Bodies {
    /// Adds their records to what `regions` is about to encode.
    pub(crate) fn publish(&mut self, regions: &mut Regions) {
        let Replicated { published, marked, is_marked } = &mut self.replicated;
        for index in marked.drain(..) {
            is_marked[index] = false;
            let id = BodyId(index as u32);
            let now = self.poses[index].map(RegionPose::of);
            let before = std::mem::replace(&mut published[index], now);
            if let Some((old, _)) = before
                && now.is_none_or(|(new, _)| new != old)
            {
                regions.note_body(old, BodyChange { id, pose: None });
            }
            if let Some((cell, pose)) = now.filter(|_| now != before) {
                regions.note_body(cell, BodyChange { id, pose: Some(pose) });
            }
        }
        regions.snapshot_bodies(published.iter().zip(0..).filter_map(|(at, id)| {
            at.map(|(cell, pose)| (cell, BodyChange { id: BodyId(id), pose: Some(pose) }))
        }));
    }
}
