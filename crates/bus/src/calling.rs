//! Calling a function, wherever it is.

use std::{pin::pin, time::Duration};

use futures_util::FutureExt;
use protocol::{EngineId, calls::Call, limits::PEER_TIMEOUT};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use tokio::{task::JoinSet, time::timeout};

use crate::{
    advert::Route,
    connection::CallResult,
    engine::Bus,
    error::CallError,
    registry::{Registry, decode, encode, function_id},
    trust::Access,
};

#[derive(Clone, Copy)]
struct Target<'a> {
    module: &'a str,
    function: &'a str,
    /// Who may answer, besides what the module itself demands.
    access: Access,
}

impl Bus {
    /// Calls a function, and waits for as long as a silent peer counts as alive.
    #[inline]
    pub fn call<C: Call>(
        &self,
        route: Route<'_>,
        call: C,
    ) -> impl Future<Output = Result<C::Reply, CallError>> {
        self.call_within(PEER_TIMEOUT, route, call)
    }

    /// The deadline's timer is set only once the call has to wait.
    #[inline]
    pub async fn call_within<C: Call>(
        &self,
        deadline: Duration,
        route: Route<'_>,
        call: C,
    ) -> Result<C::Reply, CallError> {
        let id = const { function_id(C::MODULE, C::FUNCTION) };
        let target = Target { module: C::MODULE, function: C::FUNCTION, access: Access::Cluster };
        let counted = self.calls.begin(id, C::MODULE, C::FUNCTION);
        let registry = self.engine.registry.load();
        let result = match registry.handler::<C>().filter(|_| self.leads_here(&registry, route)) {
            Some(handler) => {
                let mut answer = pin!(handler(self.id(), call));
                drop(registry);
                match answer.as_mut().now_or_never() {
                    Some(result) => result,
                    None => within(deadline, answer).await,
                }
            }
            None => {
                drop(registry);
                Box::pin(within(deadline, self.call_encoded(route, target, call))).await
            }
        };
        counted.end(result.is_err());
        result
    }

    /// Calls a function whose types are not known here, as a script does. `access` says who may answer.
    pub async fn call_by_name(
        &self,
        deadline: Duration,
        module: &str,
        function: &str,
        access: Access,
        arguments: Value,
    ) -> Result<Value, CallError> {
        let id = function_id(module, function);
        let counted = self.calls.begin(id, module, function);
        let target = Target { module, function, access };
        let result = within(deadline, self.call_encoded(Route::Any, target, arguments)).await;
        counted.end(result.is_err());
        result
    }

    /// Calls every instance of a module, and gives each one's answer.
    pub async fn call_all<C: Call + Clone>(
        &self,
        call: C,
    ) -> Vec<(EngineId, Result<C::Reply, CallError>)> {
        let ask = |engine| {
            let bus = self.clone();
            let call = call.clone();
            async move { (engine, bus.call(Route::Engine(engine), call).await) }
        };
        self.find(C::MODULE, Route::Any)
            .into_iter()
            .map(ask)
            .collect::<JoinSet<_>>()
            .join_all()
            .await
    }

    #[inline]
    fn leads_here(&self, registry: &Registry, route: Route<'_>) -> bool {
        match route {
            Route::Any => true,
            Route::Owner(key) => registry.owned_keys.contains(key),
            Route::Engine(engine) => engine == self.id(),
        }
    }

    /// For a function in another process, or one here that has other types, as a script's has.
    ///
    /// A call that is known not to have run goes to the next instance. So does one that may have,
    /// if its function is repeatable.
    async fn call_encoded<A: Serialize + 'static, R: DeserializeOwned + 'static>(
        &self,
        route: Route<'_>,
        target @ Target { module, function, .. }: Target<'_>,
        arguments: A,
    ) -> Result<R, CallError> {
        let mut engines = self.find(module, route);
        let registry = self.engine.registry.load_full();
        let is_here = self.leads_here(&registry, route) || engines.first() == Some(&self.id());
        if registry.has_module(module) && is_here {
            let answer = (registry.find(module, function)?.encoded)(self.id(), encode(&arguments)?);
            drop(registry);
            return decode(&answer.await?);
        }
        drop(registry);
        engines.retain(|engine| *engine != self.id());
        engines.truncate(if matches!(route, Route::Any) { usize::MAX } else { 1 });
        let mut failure = None;
        for (index, &engine) in engines.iter().enumerate() {
            let others = &engines[index + 1..];
            others.iter().for_each(|other| self.preconnect(*other));
            let may_repeat = !others.is_empty()
                && self.engine.directory.read().is_repeatable(engine, module, function);
            let encoded = encode(&arguments)?;
            match self.send(engine, target, encoded, may_repeat).await {
                Err(
                    error @ (CallError::Unreachable(_) | CallError::NoTarget(_) | CallError::Busy),
                ) => failure = Some(error),
                Err(error @ CallError::Disconnected) if may_repeat => failure = Some(error),
                outcome => return decode(&outcome?),
            }
        }
        Err(failure.unwrap_or_else(|| CallError::NoTarget(format!("{module}.{function}"))))
    }

    /// With `may_give_up`, an engine that stops answering counts as disconnected.
    async fn send(
        &self,
        engine: EngineId,
        Target { module, function, access }: Target<'_>,
        arguments: Vec<u8>,
        may_give_up: bool,
    ) -> CallResult {
        let connection = self.connection_to(engine).await?;
        if !access.admits(connection.peer) || !Access::to(module).admits(connection.peer) {
            let cause = format!("the engine that offers {module} lacks the realm's database");
            return Err(CallError::Unreachable(cause));
        }
        tokio::select! {
            biased;
            outcome = connection.call(module, function, arguments) => outcome,
            () = connection.stops_answering(), if may_give_up => Err(CallError::Disconnected),
        }
    }
}

async fn within<R>(
    deadline: Duration,
    answer: impl Future<Output = Result<R, CallError>>,
) -> Result<R, CallError> {
    timeout(deadline, answer).await.unwrap_or(Err(CallError::Deadline(deadline)))
}
