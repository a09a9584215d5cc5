//! A process's place on the bus: offering functions, and calling those of others.

use std::{
    net::{IpAddr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use parking_lot::RwLock;
use protocol::{EngineId, Secret, calls::Call, limits::PEER_TIMEOUT};
use tokio::sync::{Mutex, watch};
use tokio_util::sync::CancellationToken;

use crate::{
    CallError, Route, Versions,
    connection::Connection,
    directory::{Advert, Directory, Gossip},
    registry::{Registry, decode, encode},
};

/// A handle to this process's engine. Clones share it.
#[derive(Clone)]
pub struct Bus(pub(crate) Arc<Engine>);

pub(crate) struct Engine {
    pub(crate) key: [u8; 32],
    pub(crate) versions: Versions,
    /// Connections watch this, and pass each change on.
    pub(crate) advert: watch::Sender<Advert>,
    pub(crate) registry: RwLock<Registry>,
    pub(crate) directory: RwLock<Directory>,
    pub(crate) stopped: CancellationToken,
    /// Held while dialling, so that a burst of calls opens one connection.
    dialling: Mutex<()>,
}

impl Bus {
    pub fn new(secret: &Secret) -> Self {
        Self::speaking(secret, Versions::THIS_RELEASE)
    }

    /// An engine that offers its peers these versions of the protocol.
    pub fn speaking(secret: &Secret, versions: Versions) -> Self {
        let advert = Advert {
            engine: EngineId::random(),
            listens: None,
            modules: Vec::new(),
            keys: Default::default(),
        };
        Self(Arc::new(Engine {
            key: secret.bus_key(),
            versions,
            advert: watch::Sender::new(advert),
            registry: RwLock::default(),
            directory: RwLock::default(),
            stopped: CancellationToken::new(),
            dialling: Mutex::new(()),
        }))
    }

    pub fn id(&self) -> EngineId {
        self.0.advert.borrow().engine
    }

    /// Where this engine listens, if it does.
    pub fn address(&self) -> Option<SocketAddr> {
        self.0.advert.borrow().listens
    }

    /// Offers a function. The handler is given the caller's engine and the arguments.
    pub fn serve<C: Call, F>(&self, handler: impl Fn(EngineId, C) -> F + Send + Sync + 'static)
    where
        F: Future<Output = C::Reply> + Send + 'static,
    {
        self.change_registry(|registry| registry.insert(handler));
    }

    /// Like [`Bus::serve`], and gives the handler a clone of `state` for each call.
    pub fn serve_with<S: Clone + Send + Sync + 'static, C: Call, F>(
        &self,
        state: &S,
        handler: impl Fn(S, EngineId, C) -> F + Send + Sync + 'static,
    ) where
        F: Future<Output = C::Reply> + Send + 'static,
    {
        let state = state.clone();
        self.serve(move |caller, call| handler(state.clone(), caller, call));
    }

    /// Takes all of a module's functions off the bus.
    pub fn retire(&self, module: &str) {
        self.change_registry(|registry| registry.remove(module));
    }

    /// Makes this engine the one that [`Route::Owner`] finds for `key`, unless another holds it in
    /// a later term.
    pub fn hold(&self, key: String, term: u64) {
        self.0.advert.send_if_modified(|advert| advert.keys.insert(key, term) != Some(term));
    }

    pub fn release(&self, key: &str) {
        self.0.advert.send_if_modified(|advert| advert.keys.remove(key).is_some());
    }

    /// The engines that offer `module` by `route`, the best first.
    pub fn find(&self, module: &str, route: Route) -> Vec<EngineId> {
        self.0.directory.read().candidates(&self.0.advert.borrow(), module, route)
    }

    /// The version of the protocol that was agreed with a connected engine.
    pub fn version_with(&self, engine: EngineId) -> Option<u16> {
        Some(self.0.directory.read().connection(engine)?.version)
    }

    /// The IP address at which a connected engine was reached; `None` for this one.
    pub fn ip_of(&self, engine: EngineId) -> Option<IpAddr> {
        Some(self.0.directory.read().connection(engine)?.remote.ip())
    }

    /// Calls a function, and waits for as long as a silent peer counts as alive.
    pub async fn call<C: Call>(&self, route: Route<'_>, call: C) -> Result<C::Reply, CallError> {
        self.call_within(PEER_TIMEOUT, route, call).await
    }

    pub async fn call_within<C: Call>(
        &self,
        deadline: Duration,
        route: Route<'_>,
        call: C,
    ) -> Result<C::Reply, CallError> {
        tokio::time::timeout(deadline, self.deliver(route, call))
            .await
            .map_err(|_| CallError::Deadline(deadline))?
    }

    /// Closes every connection and drops every handler.
    pub fn stop(&self) {
        self.0.stopped.cancel();
        self.change_registry(|registry| *registry = Registry::default());
    }

    async fn deliver<C: Call>(&self, route: Route<'_>, call: C) -> Result<C::Reply, CallError> {
        let mut failure = None;
        let choices = if matches!(route, Route::Any) { usize::MAX } else { 1 };
        for engine in self.find(C::MODULE, route).into_iter().take(choices) {
            if engine == self.id() {
                let handler = self.0.registry.read().typed::<C>()?;
                return Ok(handler(engine, call).await);
            }
            match self.connection_to(engine).await {
                Ok(connection) => {
                    let arguments = encode(&call)?;
                    return decode(&connection.call(C::MODULE, C::FUNCTION, arguments).await?);
                }
                Err(error) => failure = Some(error),
            }
        }
        Err(failure
            .unwrap_or_else(|| CallError::NoTarget(format!("{}.{}", C::MODULE, C::FUNCTION))))
    }

    pub(crate) async fn connection_to(
        &self,
        engine: EngineId,
    ) -> Result<Arc<Connection>, CallError> {
        let open = || self.0.directory.read().connection(engine);
        if let Some(connection) = open() {
            return Ok(connection);
        }
        let _turn = self.0.dialling.lock().await;
        let address = self.0.directory.read().address(engine);
        if let (None, Some(address)) = (open(), address) {
            self.dial(&address.to_string())
                .await
                .map_err(|error| CallError::Unreachable(format!("{address}: {error}")))?;
        }
        open().ok_or_else(|| CallError::Unreachable("it has left the bus".into()))
    }

    pub(crate) fn gossip(&self) -> Gossip {
        let own = self.0.advert.borrow().clone();
        Gossip { own, others: self.0.directory.read().reachable() }
    }

    fn change_registry(&self, change: impl FnOnce(&mut Registry)) {
        let mut registry = self.0.registry.write();
        change(&mut registry);
        self.0.advert.send_modify(|advert| advert.modules = registry.modules());
    }
}
