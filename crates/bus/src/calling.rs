//! Calling a function, wherever it is.

use std::{
    future::ready,
    pin::Pin,
    task::{Context, Poll, Waker},
    time::Duration,
};

use protocol::{EngineId, calls::Call, limits::PEER_TIMEOUT};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use tokio::{task::JoinSet, time::timeout};

use crate::{
    advert::Route,
    call_stats::CallStats,
    connection::CallResult,
    engine::Bus,
    error::CallError,
    registry::{BoxFuture, decode, encode},
    trust::Access,
};

#[derive(Clone, Copy)]
struct Target<'a> {
    module: &'a str,
    function: &'a str,
    /// Who may answer, besides what the module itself demands.
    access: Access,
}

impl Target<'_> {
    fn missing(self) -> CallError {
        CallError::NoTarget(format!("{}.{}", self.module, self.function))
    }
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
        self.route(deadline, route, target, call).await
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
        self.route(deadline, Route::Any, Target { module, function, access }, arguments).await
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

    /// The one path of every call. The deadline's timer is set only once a call has to wait.
    #[inline]
    async fn route<A: Serialize + 'static, R: DeserializeOwned + Send + 'static>(
        &self,
        deadline: Duration,
        route: Route<'_>,
        target: Target<'_>,
        arguments: A,
    ) -> Result<R, CallError> {
        let stats = self.calls.of(target.module, target.function);
        let timed = stats.and_then(CallStats::begin);
        let answer = match self.call_locally(route, target, arguments) {
            Ok(mut answer) => match poll_once(answer.as_mut()) {
                Poll::Ready(result) => Ok(result),
                Poll::Pending => timeout(deadline, answer).await,
            },
            Err(arguments) => {
                timeout(deadline, Box::pin(self.call_remotely(route, target, arguments))).await
            }
        };
        let result = answer.unwrap_or(Err(CallError::Deadline(deadline)));
        if let Some(stats) = stats {
            stats.end(timed, result.is_err());
        }
        result
    }

    /// Gives the arguments back if `route` leads to another engine.
    #[inline]
    fn call_locally<A: Serialize + 'static, R: DeserializeOwned + Send + 'static>(
        &self,
        route: Route<'_>,
        target: Target<'_>,
        arguments: A,
    ) -> Result<BoxFuture<Result<R, CallError>>, A> {
        let registry = self.engine.registry.load();
        let is_here = match route {
            Route::Any => true,
            Route::Owner(key) => registry.owned_keys.contains(key),
            Route::Engine(engine) => engine == self.id(),
        };
        let Some(functions) = registry.modules.get(target.module).filter(|_| is_here) else {
            return Err(arguments);
        };
        let Some(function) = functions.get(target.function) else {
            return Ok(Box::pin(ready(Err(target.missing()))));
        };
        if let Some(handler) = function.handler::<A, R>() {
            return Ok(handler(self.id(), arguments));
        }
        // It was offered with other types, as a script's function is.
        let answer = encode(&arguments).map(|encoded| (function.encoded)(self.id(), encoded));
        Ok(Box::pin(async { decode(&answer?.await?) }))
    }

    /// A call that is known not to have run goes to the next instance. So does one that may have,
    /// if its function is repeatable.
    async fn call_remotely<A: Serialize + 'static, R: DeserializeOwned + 'static>(
        &self,
        route: Route<'_>,
        target @ Target { module, function, .. }: Target<'_>,
        arguments: A,
    ) -> Result<R, CallError> {
        let mut engines = self.find(module, route);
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
        Err(failure.unwrap_or_else(|| target.missing()))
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

/// For a future that is polled again, with a real waker, if this leaves it pending.
#[inline]
fn poll_once<F: Future + ?Sized>(future: Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}
