//! The modules that can be started while the engine runs: built-in ones, and a loader's.

use std::{collections::BTreeMap, pin::Pin, sync::Arc};

use parking_lot::Mutex;
use protocol::api;
use serde_bytes::ByteBuf;

/// A boxed future, so that a [`Loader`] can be a trait object.
pub type Loading<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// Runs the modules that are not built in. Its errors are messages for an admin.
pub trait Loader: Send + Sync {
    /// Its modules, without their functions and routines.
    fn describe(&self) -> Vec<api::Module>;
    /// A running module with its state, for another engine's [`Loader::start`].
    fn export<'a>(&'a self, module: &'a str) -> Loading<'a, Option<ByteBuf>>;
    fn start<'a>(
        &'a self,
        module: &'a str,
        parcel: Option<ByteBuf>,
    ) -> Loading<'a, Result<(), String>>;
    fn retire(&self, module: &str) -> Result<(), String>;
}

type RunningModule = Box<dyn Send>;
type Factory = Arc<dyn Fn() -> RunningModule + Send + Sync>;

#[derive(Default)]
pub(crate) struct Modules {
    pub(crate) factories: Mutex<BTreeMap<String, Factory>>,
    pub(crate) running: Mutex<BTreeMap<String, RunningModule>>,
    pub(crate) loader: Mutex<Option<Arc<dyn Loader>>>,
}

impl Modules {
    pub(crate) fn clear(&self) {
        self.factories.lock().clear();
        let running = std::mem::take(&mut *self.running.lock());
        drop((running, self.loader.lock().take()));
    }

    pub(crate) fn loader(&self) -> Option<Arc<dyn Loader>> {
        self.loader.lock().clone()
    }
}
