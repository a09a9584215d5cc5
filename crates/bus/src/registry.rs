//! The functions that this process offers.

use std::{any::Any, collections::BTreeMap, sync::Arc};

use const_fnv1a_hash::fnv1a_hash_str_64;
use protocol::{EngineId, calls::Call, limits::BUS_MESSAGE_BYTES};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Serialize, de::DeserializeOwned};
use stackfuture::StackFuture;

use crate::{error::CallError, trust::Access};

/// A function's answer. A small one is kept inline, since an allocation would be a quarter of a call.
pub(crate) type Answer<R> = StackFuture<'static, Result<R, CallError>, 96>;

/// A function from `A` to `R`, as a caller in this process reaches it.
pub(crate) type Handler<A, R> = Arc<dyn Fn(EngineId, A) -> Answer<R> + Send + Sync>;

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
            Answer::from_or_box(async move { encode(&answer?.await?) })
        });
        Self { handler: Box::new(handler), encoded, is_repeatable, access }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Registry {
    modules: BTreeMap<String, BTreeMap<String, Arc<Function>>>,
    /// The same functions, by [`function_id`].
    by_id: FxHashMap<u64, Arc<Function>>,
    /// Those for which [`crate::Route::Owner`] leads to this engine.
    pub(crate) owned_keys: FxHashSet<String>,
}

impl Registry {
    pub(crate) fn insert(&mut self, module: &str, name: &str, function: Function) {
        let function = Arc::new(function);
        self.by_id.insert(function_id(module, name), function.clone());
        self.modules.entry(module.to_owned()).or_default().insert(name.to_owned(), function);
    }

    pub(crate) fn remove(&mut self, module: &str) {
        for name in self.modules.remove(module).unwrap_or_default().keys() {
            self.by_id.remove(&function_id(module, name));
        }
    }

    pub(crate) fn has_module(&self, module: &str) -> bool {
        self.modules.contains_key(module)
    }

    /// `None` unless it was offered with just these types, which no other function has.
    #[inline]
    pub(crate) fn handler<C: Call>(&self) -> Option<&Handler<C, C::Reply>> {
        self.by_id.get(&const { function_id(C::MODULE, C::FUNCTION) })?.handler.downcast_ref()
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

    pub(crate) fn find(&self, module: &str, function: &str) -> Result<&Arc<Function>, CallError> {
        let found = self.modules.get(module).and_then(|functions| functions.get(function));
        found.ok_or_else(|| CallError::NoTarget(format!("{module}.{function}")))
    }
}

/// A hash of a function's name, which for a typed call is worked out when it is compiled.
pub(crate) const fn function_id(module: &str, function: &str) -> u64 {
    fnv1a_hash_str_64(module).rotate_left(1) ^ fnv1a_hash_str_64(function)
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
