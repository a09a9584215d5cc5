//! A process's engine on the bus: the functions that it offers there, and the realm that it is in.

use std::{
    collections::{BTreeMap, HashMap},
    net::{IpAddr, SocketAddr},
    sync::Arc,
    time::SystemTime,
};

use arc_swap::ArcSwap;
use futures_util::FutureExt;
use parking_lot::{Mutex, RwLock};
use protocol::{
    EngineId, Purpose, RealmId, Secret, SignatureError, Signed, SigningKey, calls::Call,
};
use serde_json::Value;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::{
    advert::{Advert, Gossip, Route},
    call_stats::{CallStatsTable, CallerStats},
    directory::Directory,
    error::CallError,
    loader::Modules,
    registry::{Answer, Function, Handler, Registry},
    scheduler::Schedule,
    trust::{Access, EngineCredentials},
};

/// One module's handle to this process's engine. Clones share the engine.
#[derive(Clone)]
pub struct Bus {
    pub(crate) engine: Arc<Engine>,
    /// Whose calls and routines those of this handle count as.
    pub(crate) module: Arc<str>,
    pub(crate) calls: Arc<CallerStats>,
}

pub(crate) struct Engine {
    id: EngineId,
    pub(crate) key: [u8; 32],
    pub(crate) credentials: EngineCredentials,
    /// Connections watch this, and pass each change on.
    pub(crate) advert: watch::Sender<Advert>,
    /// Replaced whole, so that a call takes no lock.
    pub(crate) registry: ArcSwap<Registry>,
    /// Held while the registry is replaced.
    registry_lock: Mutex<()>,
    pub(crate) directory: RwLock<Directory>,
    pub(crate) schedule: Schedule,
    pub(crate) modules: Modules,
    pub(crate) call_stats: CallStatsTable,
    pub(crate) stopped: CancellationToken,
    /// Held while an engine is dialled, so that a burst of calls opens one connection.
    pub(crate) dialling: Mutex<HashMap<EngineId, Arc<tokio::sync::Mutex<()>>>>,
}

impl Bus {
    pub fn new(secret: &Secret) -> Self {
        let credentials = EngineCredentials::generate();
        let id = credentials.engine();
        let advert =
            Advert { engine: id, listens: None, modules: BTreeMap::new(), keys: BTreeMap::new() };
        let engine = Engine {
            id,
            key: secret.bus_key(),
            credentials,
            advert: watch::Sender::new(advert),
            registry: ArcSwap::default(),
            registry_lock: Mutex::default(),
            directory: Directory::new(id).into(),
            schedule: Schedule::default(),
            modules: Modules::default(),
            call_stats: CallStatsTable::default(),
            stopped: CancellationToken::new(),
            dialling: Mutex::default(),
        };
        Self::handle(Arc::new(engine), protocol::calls::engine::MODULE)
    }

    /// A handle to the same engine for another module.
    pub fn as_module(&self, module: &str) -> Self {
        Self::handle(self.engine.clone(), module)
    }

    fn handle(engine: Arc<Engine>, module: &str) -> Self {
        Self { calls: engine.call_stats.of(module), engine, module: module.into() }
    }

    pub fn id(&self) -> EngineId {
        self.engine.id
    }

    /// Where this engine listens, if it does.
    pub fn address(&self) -> Option<SocketAddr> {
        self.engine.advert.borrow().listens
    }

    /// Makes this engine refuse the peers of any other realm. It must come before any connection.
    pub fn belong_to(&self, realm: RealmId) {
        let known = self.engine.credentials.realm.get_or_init(|| realm);
        assert_eq!(*known, realm, "an engine belongs to one realm");
    }

    /// The same, and gives it the authority of the realm whose key this is.
    pub fn act_for(&self, realm_key: &SigningKey) {
        self.belong_to(realm_key.public().realm());
        self.engine.credentials.realm_key.get_or_init(|| realm_key.clone());
    }

    pub fn realm(&self) -> Option<RealmId> {
        self.engine.credentials.realm.get().copied()
    }

    /// Whether this engine, or a connected one, has shown the realm's key.
    pub fn has_authority(&self, engine: EngineId) -> bool {
        if engine == self.id() {
            return self.engine.credentials.realm_key.get().is_some();
        }
        let connection = self.engine.directory.read().connection(engine);
        connection.is_some_and(|connection| connection.peer.has_authority)
    }

    /// What the realm signed, if it is unexpired, unused, meant for this engine and `acceptable`.
    pub fn redeem<T: Purpose>(
        &self,
        signed: &Signed<T>,
        acceptable: impl FnOnce(&T) -> bool,
    ) -> Result<T, SignatureError> {
        let now = SystemTime::now();
        let claims = signed.open(self.realm().ok_or(SignatureError::Forged)?, now)?;
        if claims.world != self.id() || !acceptable(&claims.body) {
            return Err(SignatureError::Misdirected);
        }
        self.engine.credentials.redeemer.lock().spend(claims, now)
    }

    /// Offers a function. The handler is given the caller's engine and the arguments.
    pub fn serve<C: Call, F>(&self, handler: impl Fn(EngineId, C) -> F + Send + Sync + 'static)
    where
        F: Future<Output = C::Reply> + Send + 'static,
    {
        let handler: Handler<C, C::Reply> =
            Arc::new(move |caller, call| Answer::from_or_box(handler(caller, call).map(Ok)));
        let access = if C::PUBLIC { Access::Cluster } else { Access::Realm };
        let function = Function::new(handler, C::REPEATABLE, access);
        self.change_registry(|registry| registry.insert(C::MODULE, C::FUNCTION, function));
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

    /// Replaces all of this handle's module's functions at once, by some whose types are not known
    /// here. Each has its name and whether it is repeatable, and `handler` is given that name.
    pub fn serve_by_name<F>(
        &self,
        functions: Vec<(String, bool)>,
        access: Access,
        handler: impl Fn(&str, Value) -> F + Send + Sync + 'static,
    ) where
        F: Future<Output = Result<Value, CallError>> + Send + 'static,
    {
        let handler = Arc::new(handler);
        self.change_registry(|registry| {
            registry.remove(&self.module);
            for (name, is_repeatable) in functions {
                let handler = handler.clone();
                let own = name.clone();
                let named: Handler<Value, Value> =
                    Arc::new(move |_, arguments| Answer::from_or_box(handler(&own, arguments)));
                registry.insert(&self.module, &name, Function::new(named, is_repeatable, access));
            }
        });
    }

    /// Takes all of a module's functions off the bus, and ends its routines.
    pub fn retire(&self, module: &str) {
        self.change_registry(|registry| registry.remove(module));
        self.engine.schedule.retire(module);
    }

    /// Makes this engine the one that [`Route::Owner`] finds for `key`, unless another holds it in
    /// a later term.
    pub fn hold(&self, key: String, term: u64) {
        self.engine.advert.send_if_modified(|advert| advert.keys.insert(key, term) != Some(term));
        self.refresh_owned_keys();
    }

    pub fn release(&self, key: &str) {
        self.engine.advert.send_if_modified(|advert| advert.keys.remove(key).is_some());
        self.refresh_owned_keys();
    }

    /// The engines that offer `module` by `route`, the best first.
    pub fn find(&self, module: &str, route: Route) -> Vec<EngineId> {
        self.engine.directory.read().candidates(&self.engine.advert.borrow(), module, route)
    }

    /// The IP address at which a connected engine was reached; `None` for this one.
    pub fn ip_of(&self, engine: EngineId) -> Option<IpAddr> {
        Some(self.engine.directory.read().connection(engine)?.remote.ip())
    }

    /// Closes every connection, and ends every module.
    pub fn stop(&self) {
        self.engine.stopped.cancel();
        self.engine.modules.clear();
        self.change_registry(|registry| *registry = Registry::default());
    }

    pub(crate) fn gossip(&self) -> Gossip {
        let own = self.engine.advert.borrow().clone();
        Gossip { own, others: self.engine.directory.read().reachable() }
    }

    /// Follows any change to who holds a key, so that a call need not ask the directory.
    pub(crate) fn refresh_owned_keys(&self) {
        let _replacing = self.engine.registry_lock.lock();
        let registry = self.engine.registry.load();
        let owned_keys = self.engine.directory.read().owned_keys(&self.engine.advert.borrow());
        if owned_keys != registry.owned_keys {
            let mut changed = Registry::clone(&registry);
            changed.owned_keys = owned_keys;
            self.engine.registry.store(Arc::new(changed));
        }
    }

    fn change_registry(&self, change: impl FnOnce(&mut Registry)) {
        let replacing = self.engine.registry_lock.lock();
        let old = self.engine.registry.load_full();
        let mut registry = Registry::clone(&old);
        change(&mut registry);
        let offers = registry.offers();
        self.engine.registry.store(Arc::new(registry));
        self.engine.advert.send_modify(|advert| advert.modules = offers);
        // `old` outlives the lock, since a handler's state may release a key when it is dropped.
        drop(replacing);
    }
}
