//! Which link follows which regions, and each link's share of a tick.

use protocol::{
    CellRect, LinkId, RegionId,
    frame::{Packer, Ring},
    limits::FAR_LEASE_TICKS,
};
use rustc_hash::FxHashMap;

use super::{Publication, RegionWatch};

/// Regions that one link may follow: all of the largest zone. Further wishes are ignored.
const REGIONS_PER_LINK: usize = 65_536;

/// Far rings that one link may have: several for each view of the largest node.
const FAR_RINGS_PER_LINK: usize = 4096;

#[derive(Default)]
struct Subscriptions {
    /// Sorted, and so row by row.
    regions: Vec<RegionId>,
    awaiting_snapshots: Vec<RegionId>,
    /// The ticks that each far ring has left, by the region at its centre.
    far_rings: FxHashMap<RegionId, u8>,
}

#[derive(Default)]
pub struct Fanout {
    links: FxHashMap<LinkId, Subscriptions>,
    followers: FxHashMap<RegionId, u32>,
    watches: Vec<RegionWatch>,
    packer: Packer,
}

impl Fanout {
    /// Subscribes a link to a region, and owes it a snapshot.
    pub fn subscribe(&mut self, link: LinkId, region: RegionId) {
        let Subscriptions { regions, awaiting_snapshots, .. } = self.links.entry(link).or_default();
        match regions.binary_search(&region) {
            Ok(_) => awaiting_snapshots.retain(|other| *other != region),
            Err(_) if regions.len() >= REGIONS_PER_LINK => return,
            Err(index) => {
                regions.insert(index, region);
                *self.followers.entry(region).or_default() += 1;
            }
        }
        awaiting_snapshots.push(region);
        self.watches.push(RegionWatch::Snapshot(region));
    }

    pub fn unsubscribe(&mut self, link: LinkId, region: RegionId) {
        if let Some(Subscriptions { regions, awaiting_snapshots, .. }) = self.links.get_mut(&link)
            && let Ok(index) = regions.binary_search(&region)
        {
            regions.remove(index);
            awaiting_snapshots.retain(|other| *other != region);
            self.unfollow(region);
        }
    }

    /// Starts or renews a link's far ring around a region.
    pub fn watch_afar(&mut self, link: LinkId, centre: RegionId) {
        let far_rings = &mut self.links.entry(link).or_default().far_rings;
        if far_rings.len() < FAR_RINGS_PER_LINK {
            far_rings.insert(centre, FAR_LEASE_TICKS);
            self.watches.push(RegionWatch::Afar(centre));
        }
    }

    pub fn close(&mut self, link: LinkId) {
        for region in self.links.remove(&link).unwrap_or_default().regions {
            self.unfollow(region);
        }
    }

    /// What the realm must be told before its next publication.
    pub fn take_watches(&mut self) -> impl Iterator<Item = RegionWatch> {
        self.watches.drain(..)
    }

    /// A link's payloads for a tick. Private records come last, so that a replica which sees its
    /// input acknowledged has seen that input's effects too.
    pub fn pack(
        &mut self,
        link: LinkId,
        publication: &Publication,
    ) -> impl ExactSizeIterator<Item = &[u8]> {
        self.packer.begin(publication.tick, publication.period);
        if let Some(Subscriptions { regions, awaiting_snapshots, far_rings }) =
            self.links.get_mut(&link)
        {
            let adjoin = |a: &RegionId, b: &RegionId| {
                (a.zone, a.cell.z, a.cell.x.wrapping_add(1)) == (b.zone, b.cell.z, b.cell.x)
            };
            for row in regions.chunk_by(adjoin) {
                let first = row[0];
                let last = row[row.len() - 1];
                if let Some(zone) = publication.zones.iter().find(|zone| zone.zone == first.zone) {
                    let chunks = zone.of_row(first.cell, last.cell);
                    self.packer.chunks(first.zone, &publication.chunks, chunks);
                }
            }
            awaiting_snapshots.retain(|region| {
                let Some(chunks) = publication.snapshots.get(region) else { return true };
                self.packer.chunks(region.zone, &publication.chunks, chunks.clone());
                false
            });
            far_rings.retain(|_, ticks| {
                *ticks -= 1;
                *ticks > 0
            });
            for (region, chunks) in publication.far.iter().take_while(|_| !far_rings.is_empty()) {
                let holds = |centre: &RegionId| {
                    centre.zone == region.zone
                        && CellRect::far_ring(centre.cell).contains(region.cell)
                };
                if regions.binary_search(region).is_err() && far_rings.keys().any(holds) {
                    self.packer.chunks_of(
                        Ring::Far,
                        region.zone,
                        &publication.chunks,
                        chunks.clone(),
                    );
                }
            }
        }
        for ((_, seat), state) in publication.mode_states.iter().filter(|(key, _)| key.0 == link) {
            self.packer.mode_state(*seat, state);
        }
        publication.own(link).for_each(|state| self.packer.own(state));
        self.packer.datagrams()
    }

    fn unfollow(&mut self, region: RegionId) {
        match self.followers.get_mut(&region) {
            Some(followers @ 2..) => *followers -= 1,
            _ => {
                self.followers.remove(&region);
                self.watches.push(RegionWatch::Stop(region));
            }
        }
    }
}
