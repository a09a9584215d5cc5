//! Which engine offers what, as far as this one has heard.

use std::{cmp::Reverse, collections::BTreeMap, net::SocketAddr, sync::Arc, time::Instant};

use protocol::{EngineId, limits::PEER_TIMEOUT};
use serde::{Deserialize, Serialize};

use crate::connection::Connection;

/// Which instance of a module a call is for.
#[derive(Clone, Copy, Debug)]
pub enum Route<'a> {
    /// Any, preferring this process. One that cannot be reached is passed over for the next.
    Any,
    /// The one that holds this key, such as a zone's, in the latest term. There is no second choice.
    Owner(&'a str),
    Engine(EngineId),
}

/// What an engine says about itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Advert {
    pub(crate) engine: EngineId,
    /// `None` for an engine that only dials out, as a render node does.
    pub(crate) listens: Option<SocketAddr>,
    pub(crate) modules: Vec<String>,
    /// Each with the term in which it was taken.
    pub(crate) keys: BTreeMap<String, u64>,
}

impl Advert {
    pub(crate) fn serves(&self, module: &str, route: Route) -> bool {
        self.modules.iter().any(|offered| offered == module)
            && match route {
                Route::Any => true,
                Route::Owner(key) => self.keys.contains_key(key),
                Route::Engine(engine) => self.engine == engine,
            }
    }
}

/// An engine's advert, and those of the listening engines that it is connected to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Gossip {
    pub(crate) own: Advert,
    pub(crate) others: Vec<Advert>,
}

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
    pub(crate) fn learn(
        &mut self,
        gossip: Gossip,
        connection: &Arc<Connection>,
        own_id: EngineId,
        now: Instant,
    ) {
        self.peers.retain(|_, peer| {
            peer.connection.is_some() || now.duration_since(peer.heard) < PEER_TIMEOUT
        });
        let sender = gossip.own.engine;
        for mut advert in gossip.others.into_iter().chain([gossip.own]) {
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

    /// The engines that could take a call: this one, then those already connected. Of a key's
    /// holders, the one with the latest term comes before all.
    pub(crate) fn candidates(&self, own: &Advert, module: &str, route: Route) -> Vec<EngineId> {
        let peers = self.peers.values().map(|peer| (&peer.advert, peer.connection.is_none()));
        let mut serving: Vec<_> = [(own, false)]
            .into_iter()
            .chain(peers)
            .filter(|(advert, _)| advert.serves(module, route))
            .collect();
        serving.sort_by_key(|(advert, is_distant)| match route {
            Route::Owner(key) => (Reverse(advert.keys[key]), *is_distant),
            _ => (Reverse(0), *is_distant),
        });
        serving.into_iter().map(|(advert, _)| advert.engine).collect()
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
