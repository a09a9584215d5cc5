//! Calling a function, wherever it is.

use std::{
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use protocol::{EngineId, calls::Call, limits::PEER_TIMEOUT};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use tokio::task::JoinSet;

use crate::{
    Access, Bus, CallError, Route,
    connection::Outcome,
    registry::{Function, Prompt, decode, encode},
    tally::Tally,
};

/// A function that has been looked up once. While it is offered in this process by
/// [`Bus::serve_promptly`], a call costs little more than a function call.
pub struct Resolved<C: Call> {
    bus: Bus,
    own: EngineId,
    local: Option<(Arc<Function>, Prompt<C>)>,
    tally: Arc<Tally>,
}

impl<C: Call> Resolved<C> {
    #[inline]
    pub async fn call(&self, call: C) -> Result<C::Reply, CallError> {
        match &self.local {
            Some((function, prompt)) if function.is_offered.load(Ordering::Relaxed) => {
                Ok(self.tally.sample(|| prompt(self.own, call)))
            }
            _ => Box::pin(self.bus.call(Route::Any, call)).await,
        }
    }
}

#[derive(Clone, Copy)]
struct Target<'a> {
    module: &'a str,
    function: &'a str,
    /// Who may answer, besides what the module itself demands.
    access: Access,
}

impl Bus {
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
        let target = Target { module: C::MODULE, function: C::FUNCTION, access: Access::Cluster };
        self.tallied(deadline, route, target, call).await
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
        self.tallied(deadline, Route::Any, Target { module, function, access }, arguments).await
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

    pub fn resolve<C: Call>(&self) -> Resolved<C> {
        let function = self.engine.registry.read().find(C::MODULE, C::FUNCTION).ok();
        let local = function.and_then(|function| {
            let prompt = function.prompt.as_ref()?.downcast_ref::<Prompt<C>>()?.clone();
            Some((function, prompt))
        });
        let tally = self.engine.tallies.of(&self.module, C::MODULE, C::FUNCTION);
        Resolved { bus: self.clone(), own: self.id(), local, tally }
    }

    async fn tallied<A: Serialize + 'static, R: DeserializeOwned + 'static>(
        &self,
        deadline: Duration,
        route: Route<'_>,
        target @ Target { module, function, .. }: Target<'_>,
        arguments: A,
    ) -> Result<R, CallError> {
        let started = Instant::now();
        let outcome = tokio::time::timeout(deadline, self.deliver(route, target, arguments)).await;
        let outcome = outcome.unwrap_or(Err(CallError::Deadline(deadline)));
        self.engine
            .tallies
            .of(&self.module, module, function)
            .record(started.elapsed(), outcome.is_ok());
        outcome
    }

    /// A call that is known not to have run goes to the next instance. So does one that may have,
    /// if its function is repeatable.
    async fn deliver<A: Serialize + 'static, R: DeserializeOwned + 'static>(
        &self,
        route: Route<'_>,
        target @ Target { module, function, .. }: Target<'_>,
        arguments: A,
    ) -> Result<R, CallError> {
        let mut engines = self.find(module, route);
        engines.truncate(if matches!(route, Route::Any) { usize::MAX } else { 1 });
        let mut failure = None;
        for (place, &engine) in engines.iter().enumerate() {
            if engine == self.id() {
                let found = self.engine.registry.read().find(module, function)?;
                if let Some(handler) = found.handler::<A, R>() {
                    return handler(engine, arguments).await;
                }
                let encoded = encode(&arguments)?;
                return decode(&(found.encoded)(engine, encoded).await?);
            }
            let others = &engines[place + 1..];
            others.iter().for_each(|other| self.get_in_touch(*other));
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
    ) -> Outcome {
        let connection = self.connection_to(engine).await?;
        if !access.admits(connection.peer) || !Access::to(module).admits(connection.peer) {
            let cause = format!("the engine that offers {module} lacks the realm's database");
            return Err(CallError::Unreachable(cause));
        }
        tokio::select! {
            biased;
            outcome = connection.call(module, function, arguments) => outcome,
            () = connection.falters(), if may_give_up => Err(CallError::Disconnected),
        }
    }
}
