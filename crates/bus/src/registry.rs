//! The functions that this process offers.

use std::{any::Any, collections::BTreeMap, pin::Pin, sync::Arc};

use protocol::{EngineId, limits::BUS_MESSAGE_BYTES};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Serialize, de::DeserializeOwned};

use crate::{error::CallError, trust::Access};

pub(crate) type BoxFuture<T> = Pin<Box<dyn Future<Output = T> + Send>>;

/// A function from `A` to `R`, as a caller in this process reaches it.
pub(crate) type Handler<A, R> =
    Arc<dyn Fn(EngineId, A) -> BoxFuture<Result<R, CallError>> + Send + Sync>;

pub(crate) struct Function {
    /// A [`Handler`].
    handler: Box<dyn Any + Send + Sync>,

    pub(crate) encoded: Handler<Vec<u8>, Vec<u8>>,
    is_repeatable: bool,
    pub(crate) access: Access,
}

impl Function {
    pub(crate) fn new<A: DeserializeOwned + 'static, R: Serialize + 'static>(
        handler: Handler<A, R>,
        is_repeatable: bool,
        access: Access,
    ) -> Self {
        let shared = handler.clone();
        let encoded: Handler<Vec<u8>, Vec<u8>> = Arc::new(move |caller, arguments| {
            let answer = decode(&arguments).map(|arguments| shared(caller, arguments));
            Box::pin(async move { encode(&answer?.await?) })
        });
        Self { handler: Box::new(handler), encoded, is_repeatable, access }
    }

    /// `None` if it was offered with other types.
    pub(crate) fn handler<A: 'static, R: 'static>(&self) -> Option<&Handler<A, R>> {
        self.handler.downcast_ref()
    }
}

#[derive(Clone, Default)]
pub(crate) struct Registry {
    pub(crate) modules: FxHashMap<String, FxHashMap<String, Arc<Function>>>,
    /// Those for which [`crate::Route::Owner`] leads to this engine.
    pub(crate) owned_keys: FxHashSet<String>,
}

impl Registry {
    pub(crate) fn insert(&mut self, module: &str, name: &str, function: Function) {
        self.modules
            .entry(module.to_owned())
            .or_default()
            .insert(name.to_owned(), Arc::new(function));
    }

    /// Each module's functions, and whether each may be repeated.
    pub(crate) fn offers(&self) -> BTreeMap<String, BTreeMap<String, bool>> {
        let offer =
            |(name, function): (&String, &Arc<Function>)| (name.clone(), function.is_repeatable);
        self.modules
            .iter()
            .map(|(module, functions)| (module.clone(), functions.iter().map(offer).collect()))
            .collect()
    }

    #[inline]
    pub(crate) fn find(&self, module: &str, function: &str) -> Result<&Arc<Function>, CallError> {
        let found = self.modules.get(module).and_then(|functions| functions.get(function));
        found.ok_or_else(|| CallError::NoTarget(format!("{module}.{function}")))
    }
}

/// Fields go by name, since a script's arguments are JSON objects.
pub(crate) fn encode(value: &impl Serialize) -> Result<Vec<u8>, CallError> {
    let bytes =
        rmp_serde::to_vec_named(value).map_err(|error| CallError::Malformed(error.to_string()))?;
    // Half the limit leaves ample room for the envelope.
    if bytes.len() > BUS_MESSAGE_BYTES / 2 {
        return Err(CallError::Malformed(format!("it has {} bytes", bytes.len())));
    }
    Ok(bytes)
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, CallError> {
    rmp_serde::from_slice(bytes).map_err(|error| CallError::Malformed(error.to_string()))
}
