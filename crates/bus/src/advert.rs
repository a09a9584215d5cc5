//! What engines say about themselves, and pass on about each other.

use std::{collections::BTreeMap, net::SocketAddr};

use protocol::EngineId;
use serde::{Deserialize, Serialize};

/// Which instance of a module a call is for.
#[derive(Clone, Copy, Debug)]
pub enum Route<'a> {
    /// The nearest that answers, which is this process if it has one.
    Any,
    /// The one that holds this key, such as a zone's, in the latest term. There is no second choice.
    Owner(&'a str),
    Engine(EngineId),
}

/// What an engine says about itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Advert {
    pub(crate) engine: EngineId,
    /// `None` for an engine that only dials out, as a render node does.
    pub(crate) listens: Option<SocketAddr>,
    /// Each module's functions, and whether each may be repeated.
    pub(crate) modules: BTreeMap<String, BTreeMap<String, bool>>,
    /// Each with the term in which it was taken.
    pub(crate) keys: BTreeMap<String, u64>,
}

impl Advert {
    /// Without what only the realm's own engines may claim.
    pub(crate) fn unprivileged(mut self) -> Self {
        self.modules.retain(|module, _| !protocol::calls::is_reserved(module));
        self.keys.clear();
        self
    }

    pub(crate) fn serves(&self, module: &str, route: Route) -> bool {
        self.modules.contains_key(module)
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
