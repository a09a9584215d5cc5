//! Which engine offers what, as far as this one has heard.

use std::{cmp::Reverse, collections::BTreeMap, net::SocketAddr, sync::Arc, time::Instant};

use protocol::{EngineId, limits::PEER_TIMEOUT};
use rustc_hash::FxHashSet;

use crate::{
    advert::{Advert, Gossip, Route},
    connection::Connection,
};

struct Peer {
    advert: Advert,
    heard: Instant,
    connection: Option<Arc<Connection>>,
}

#[derive(Default)]
pub(crate) struct Directory {
    peers: BTreeMap<EngineId, Peer>,
}

impl Directory {
    /// Takes in what came over `connection`. An engine's own word outranks what others say of it.
    ///
    /// Says whether there is news of an engine that can be dialled, which is to be passed on.
    pub(crate) fn learn(
        &mut self,
        gossip: Gossip,
        connection: &Arc<Connection>,
        own_id: EngineId,
        now: Instant,
    ) -> bool {
        let known = |peers: &BTreeMap<_, Peer>, engine| {
            peers
                .get(&engine)
                .filter(|peer| peer.connection.is_some() && peer.advert.listens.is_some())
                .map(|peer| peer.advert.clone())
        };
        let sender = connection.peer.engine;
        let before = known(&self.peers, sender);
        self.peers.retain(|_, peer| {
            peer.connection.is_some() || now.duration_since(peer.heard) < PEER_TIMEOUT
        });
        let has_authority = connection.peer.has_authority;
        let mut own = Advert { engine: sender, ..gossip.own };
        if !has_authority {
            own = own.unprivileged();
        }
        // Hearsay is checked when its subject is dialled. Until then it could hide a true address,
        // so only a seed and the realm's own engines are believed about one that is known.
        let is_believed = has_authority || connection.is_seed;
        let others = gossip.others.into_iter().filter_map(|advert| match is_believed {
            true => Some(advert),
            false => (!self.peers.contains_key(&advert.engine)).then(|| advert.unprivileged()),
        });
        for mut advert in others.chain([own]).collect::<Vec<_>>() {
            // An address that means "this host" to the sender means the sender's host.
            let local = |address: &&mut SocketAddr| {
                address.ip().is_unspecified() || address.ip().is_loopback()
            };
            if let Some(address) = advert.listens.as_mut().filter(local)
                && (address.ip().is_unspecified() || !connection.remote.ip().is_loopback())
            {
                address.set_ip(connection.remote.ip());
            }
            let connection = (advert.engine == sender).then(|| connection.clone());
            if advert.engine != own_id
                && (connection.is_some() || self.connection(advert.engine).is_none())
            {
                self.peers.insert(advert.engine, Peer { advert, heard: now, connection });
            }
        }
        known(&self.peers, sender) != before
    }

    pub(crate) fn forget(&mut self, closed: &Arc<Connection>) {
        self.peers.retain(|_, peer| {
            !peer.connection.as_ref().is_some_and(|open| Arc::ptr_eq(open, closed))
        });
    }

    pub(crate) fn connection(&self, engine: EngineId) -> Option<Arc<Connection>> {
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
        let remoteness = |peer: &Peer| match &peer.connection {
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

    /// What is worth passing on: engines that are known first-hand and can be dialled.
    pub(crate) fn reachable(&self) -> Vec<Advert> {
        let direct = self
            .peers
            .values()
            .filter(|peer| peer.connection.is_some() && peer.advert.listens.is_some());
        direct.map(|peer| peer.advert.clone()).collect()
    }
}
