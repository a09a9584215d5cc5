//! Which engine offers what, as far as this one has heard.

use std::{cmp::Reverse, collections::BTreeMap, net::SocketAddr, sync::Arc, time::Instant};

use protocol::{EngineId, limits::PEER_TIMEOUT};
use rustc_hash::FxHashSet;

use crate::{
    advert::{Advert, Gossip, Route},
    connection::BusConnection,
};

struct KnownEngine {
    advert: Advert,
    heard: Instant,
    connection: Option<Arc<BusConnection>>,
}

impl KnownEngine {
    /// Its advert, if that is worth passing on: it is known first-hand, and can be dialled.
    fn gossip(&self) -> Option<Advert> {
        (self.connection.is_some() && self.advert.listens.is_some()).then(|| self.advert.clone())
    }
}

pub(crate) struct Directory {
    own_id: EngineId,
    peers: BTreeMap<EngineId, KnownEngine>,
}

impl Directory {
    pub(crate) fn new(own_id: EngineId) -> Self {
        Self { own_id, peers: BTreeMap::new() }
    }

    /// Takes in gossip `from` a peer. An engine's own advert outranks what others pass on of it.
    ///
    /// Says whether there is news of an engine that can be dialled, which is to be passed on.
    pub(crate) fn learn(&mut self, gossip: Gossip, from: &Arc<BusConnection>) -> bool {
        let now = Instant::now();
        let sender = from.peer.engine;
        let before = self.peers.get(&sender).and_then(KnownEngine::gossip);
        let is_fresh = |peer: &KnownEngine| now.duration_since(peer.heard) < PEER_TIMEOUT;
        self.peers.retain(|_, peer| peer.connection.is_some() || is_fresh(peer));
        let first_hand = Advert { engine: sender, ..gossip.own };
        let first_hand =
            if from.peer.has_authority { first_hand } else { first_hand.unprivileged() };
        // Hearsay is checked when its subject is dialled. Until then it could hide a true address,
        // so only a seed and the realm's own engines are believed about one that is known.
        let is_believed = from.peer.has_authority || from.is_seed;
        let others = gossip.others.into_iter().filter_map(|advert| match is_believed {
            true => Some(advert),
            false => (!self.peers.contains_key(&advert.engine)).then(|| advert.unprivileged()),
        });
        let is_remote = !from.remote.ip().is_loopback();
        for mut advert in others.chain([first_hand]).collect::<Vec<_>>() {
            // An address that means "this host" to the sender means the sender's host.
            if let Some(address) = &mut advert.listens
                && (address.ip().is_unspecified() || (is_remote && address.ip().is_loopback()))
            {
                address.set_ip(from.remote.ip());
            }
            let engine = advert.engine;
            let connection = (engine == sender).then(|| from.clone());
            if engine != self.own_id && (engine == sender || self.connection(engine).is_none()) {
                self.peers.insert(engine, KnownEngine { advert, heard: now, connection });
            }
        }
        self.peers.get(&sender).and_then(KnownEngine::gossip) != before
    }

    pub(crate) fn forget(&mut self, closed: &Arc<BusConnection>) {
        let is_other = |open: &Arc<BusConnection>| !Arc::ptr_eq(open, closed);
        self.peers.retain(|_, peer| peer.connection.as_ref().is_none_or(is_other));
    }

    pub(crate) fn connection(&self, engine: EngineId) -> Option<Arc<BusConnection>> {
        self.peers.get(&engine)?.connection.clone()
    }

    pub(crate) fn address(&self, engine: EngineId) -> Option<SocketAddr> {
        self.peers.get(&engine)?.advert.listens
    }

    pub(crate) fn is_repeatable(&self, engine: EngineId, module: &str, function: &str) -> bool {
        self.peers.get(&engine).and_then(|peer| peer.advert.modules.get(module)?.get(function))
            == Some(&true)
    }

    /// The engines that could take a call: this one, those that answer by their distance, those not
    /// yet dialled, and those that are silent. Of a key's holders, the latest comes before all.
    pub(crate) fn candidates(&self, own: &Advert, module: &str, route: Route) -> Vec<EngineId> {
        let remoteness = |peer: &KnownEngine| match &peer.connection {
            Some(connection) => connection.distance().unwrap_or(u32::MAX),
            None => u32::MAX - 1,
        };
        let peers = self.peers.values().filter(|peer| peer.advert.serves(module, route));
        let own = own.serves(module, route).then_some((own, 0));
        let mut serving: Vec<_> =
            own.into_iter().chain(peers.map(|peer| (&peer.advert, remoteness(peer)))).collect();
        serving.sort_by_key(|(advert, remoteness)| match route {
            Route::Owner(key) => (Reverse(advert.keys[key]), *remoteness),
            _ => (Reverse(0), *remoteness),
        });
        serving.into_iter().map(|(advert, _)| advert.engine).collect()
    }

    /// The keys that this engine holds in a term no earlier than any peer's.
    pub(crate) fn owned_keys(&self, own: &Advert) -> FxHashSet<String> {
        let is_latest = |(key, term): &(&String, &u64)| {
            self.peers.values().all(|peer| peer.advert.keys.get(*key) <= Some(term))
        };
        own.keys.iter().filter(is_latest).map(|(key, _)| key.clone()).collect()
    }

    /// The adverts to pass on.
    pub(crate) fn reachable(&self) -> Vec<Advert> {
        self.peers.values().filter_map(KnownEngine::gossip).collect()
    }
}
