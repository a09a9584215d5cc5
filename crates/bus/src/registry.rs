//! The functions that this process offers.

use std::{any::Any, collections::BTreeMap, pin::Pin, sync::Arc};

use protocol::{EngineId, calls::Call, limits::BUS_MESSAGE_BYTES};
use serde::{Serialize, de::DeserializeOwned};

use crate::CallError;

type Answer<T> = Pin<Box<dyn Future<Output = T> + Send>>;
type Typed<C> = Arc<dyn Fn(EngineId, C) -> Answer<<C as Call>::Reply> + Send + Sync>;
type Encoded = Arc<dyn Fn(EngineId, &[u8]) -> Answer<Result<Vec<u8>, CallError>> + Send + Sync>;

/// One function, as a local caller and as a remote one reach it.
struct Function {
    typed: Box<dyn Any + Send + Sync>,
    encoded: Encoded,
}

#[derive(Default)]
pub(crate) struct Registry {
    modules: BTreeMap<&'static str, BTreeMap<&'static str, Function>>,
}

impl Registry {
    pub(crate) fn insert<C: Call, F>(
        &mut self,
        handler: impl Fn(EngineId, C) -> F + Send + Sync + 'static,
    ) where
        F: Future<Output = C::Reply> + Send + 'static,
    {
        let typed: Typed<C> = Arc::new(move |caller, call| Box::pin(handler(caller, call)));
        let shared = typed.clone();
        let encoded: Encoded = Arc::new(move |caller, arguments| {
            let answer = decode(arguments).map(|call| shared(caller, call));
            Box::pin(async move { encode(&answer?.await) })
        });
        self.modules
            .entry(C::MODULE)
            .or_default()
            .insert(C::FUNCTION, Function { typed: Box::new(typed), encoded });
    }

    pub(crate) fn remove(&mut self, module: &str) {
        self.modules.remove(module);
    }

    pub(crate) fn modules(&self) -> Vec<String> {
        self.modules.keys().map(|&module| module.to_owned()).collect()
    }

    pub(crate) fn typed<C: Call>(&self) -> Result<Typed<C>, CallError> {
        let typed = self.find(C::MODULE, C::FUNCTION)?.typed.downcast_ref().cloned();
        typed.ok_or_else(|| {
            CallError::Malformed(format!("{}.{} takes another type", C::MODULE, C::FUNCTION))
        })
    }

    pub(crate) fn encoded(&self, module: &str, function: &str) -> Result<Encoded, CallError> {
        Ok(self.find(module, function)?.encoded.clone())
    }

    fn find(&self, module: &str, function: &str) -> Result<&Function, CallError> {
        let found = self.modules.get(module).and_then(|functions| functions.get(function));
        found.ok_or_else(|| CallError::NoTarget(format!("{module}.{function}")))
    }
}

/// Fields go by name, so that a later release can add one.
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
