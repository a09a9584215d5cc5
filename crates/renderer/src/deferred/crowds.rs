//! Crowds on the device. Each is composed, uploaded, posed and drawn into shadows once, for all its views.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{
    actors::{ActorBlock, ActorBuilder, Instance},
    frustum::Frustum,
    pool::Pool,
    shadow_maps::TileSet,
};
use crate::scene::Crowd;

/// How far outside a picture someone may stand and still reach or cast a shadow into it.
const MARGIN_METRES: f32 = 8.0;

pub(super) struct CrowdFrame {
    pub(super) actors: ActorBlock,
    pub(super) tiles: Mutex<TileSet>,
}

/// A view's hold on its zone's crowds, and on the one that it last drew.
#[derive(Default)]
pub(super) struct CrowdLease {
    zone: Option<Arc<u64>>,
    frame: Option<Arc<CrowdFrame>>,
}

#[derive(Default)]
pub(super) struct CrowdCache {
    /// Each view of a zone holds a clone, and so they are counted.
    zones: FxHashMap<u64, Weak<u64>>,
    frames: FxHashMap<(u64, u32), Weak<CrowdFrame>>,
}

impl CrowdCache {
    /// A view that shares with no other takes only those whom it can see.
    pub(super) fn get(
        &mut self,
        crowd: &Crowd,
        lease: &mut CrowdLease,
        frustum: &Frustum,
        may_share: bool,
        mut builder: ActorBuilder,
        pool: &mut Pool<Instance>,
    ) -> Arc<CrowdFrame> {
        lease.zone.take_if(|zone| **zone != crowd.zone);
        let zone = lease.zone.get_or_insert_with(|| {
            self.zones.retain(|_, zone| zone.strong_count() > 0);
            let known = self.zones.get(&crowd.zone).and_then(Weak::upgrade);
            known.unwrap_or_else(|| Arc::new(crowd.zone))
        });
        self.zones.insert(crowd.zone, Arc::downgrade(zone));
        let is_shared = may_share && Arc::strong_count(zone) > 1;
        let key = (crowd.zone, crowd.moment);
        let frame = self.frames.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let wanted = |feet| is_shared || frustum.sees_sphere(feet, MARGIN_METRES);
            crowd.source.members(&wanted, &mut |member| builder.add_member(&member));
            let frame =
                Arc::new(CrowdFrame { actors: builder.finish(pool), tiles: Mutex::default() });
            self.frames.retain(|_, frame| frame.strong_count() > 0);
            self.frames.extend(is_shared.then(|| (key, Arc::downgrade(&frame))));
            frame
        });
        lease.frame = Some(frame.clone());
        frame
    }
}
