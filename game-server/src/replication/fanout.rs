//! Which link follows which regions, and each link's share of a tick.

use protocol::{LinkId, RegionId, frame::Packer};
use rustc_hash::FxHashMap;

use super::{Publication, Watch};

/// Regions that one link may follow: four of the largest zones. Further wishes are ignored.
const REGIONS_PER_LINK: usize = 16_384;

struct Subscription {
    region: RegionId,
    awaits_snapshot: bool,
}

#[derive(Default)]
pub struct Fanout {
    /// Each link's subscriptions, sorted by region.
    links: FxHashMap<LinkId, Vec<Subscription>>,
    followers: FxHashMap<RegionId, u32>,
    watches: Vec<Watch>,
    packer: Packer,
}

impl Fanout {
    /// Subscribes a link to a region, and owes it a snapshot.
    pub fn want(&mut self, link: LinkId, region: RegionId) {
        let subscriptions = self.links.entry(link).or_default();
        match subscriptions.binary_search_by_key(&region, |subscription| subscription.region) {
            Ok(place) => subscriptions[place].awaits_snapshot = true,
            Err(_) if subscriptions.len() >= REGIONS_PER_LINK => return,
            Err(place) => {
                subscriptions.insert(place, Subscription { region, awaits_snapshot: true });
                *self.followers.entry(region).or_default() += 1;
            }
        }
        self.watches.push(Watch::Snapshot(region));
    }

    pub fn drop(&mut self, link: LinkId, region: RegionId) {
        if let Some(subscriptions) = self.links.get_mut(&link)
            && let Ok(place) =
                subscriptions.binary_search_by_key(&region, |subscription| subscription.region)
        {
            subscriptions.remove(place);
            self.unfollow(region);
        }
    }

    pub fn close(&mut self, link: LinkId) {
        for subscription in self.links.remove(&link).unwrap_or_default() {
            self.unfollow(subscription.region);
        }
    }

    /// What the realm must be told before its next publication.
    pub fn take_watches(&mut self) -> impl Iterator<Item = Watch> {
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
        for subscription in self.links.get_mut(&link).into_iter().flatten() {
            let Some(chunks) = publication.regions.get(&subscription.region) else { continue };
            let mut pack = |index| {
                self.packer.chunk(subscription.region.zone, publication.chunks.chunk(index))
            };
            chunks.changes.clone().for_each(&mut pack);
            if subscription.awaits_snapshot && !chunks.snapshot.is_empty() {
                chunks.snapshot.clone().for_each(pack);
                subscription.awaits_snapshot = false;
            }
        }
        publication.own.get(&link).into_iter().flatten().for_each(|state| self.packer.own(state));
        self.packer.datagrams()
    }

    fn unfollow(&mut self, region: RegionId) {
        match self.followers.get_mut(&region) {
            Some(followers @ 2..) => *followers -= 1,
            _ => {
                self.followers.remove(&region);
                self.watches.push(Watch::Stop(region));
            }
        }
    }
}
