//! The world's end of the bus: finding a service, and stepping a context in it.

use std::{
    sync::mpsc::{self, Receiver, TryRecvError},
    time::{Duration, Instant},
};

use bus::{Bus, CallError, Route};
use protocol::{
    EngineId,
    calls::physics::{Close, Compression, MODULE, Ping, Step, StepRefused},
};
use tokio::runtime::Handle;

use crate::{
    Refusal, StepCost,
    compression::{pack, unpack},
    order::Order,
    report::Report,
};

const PROBE_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Call(#[from] CallError),
    #[error("it refused: {0}")]
    Refused(#[from] StepRefused),
    #[error(transparent)]
    Unreadable(#[from] Refusal),
}

/// The bus, for a thread outside the runtime.
#[derive(Clone)]
pub(crate) struct Wire {
    pub(crate) bus: Bus,
    pub(crate) runtime: Handle,
}

impl Wire {
    /// If the runtime stops meanwhile, the channel just closes.
    fn start<T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> Receiver<T> {
        let (sender, answer) = mpsc::sync_channel(1);
        self.runtime.spawn(async move { _ = sender.send(work.await) });
        answer
    }
}

/// A service that has answered.
#[derive(Clone, Copy)]
pub(crate) struct Offer {
    pub(crate) engine: EngineId,
    pub(crate) round_trip: Duration,
}

/// Looks for a service beside the steps, so that one that hangs holds no body still.
#[derive(Default)]
pub(crate) struct Scout {
    offer: Option<Offer>,
    asked: Option<Instant>,
    probe: Option<Receiver<Option<Offer>>>,
}

impl Scout {
    /// The latest offer. With `waits`, that of the search in progress.
    pub(crate) fn look(&mut self, wire: &Wire, patience: Duration, waits: bool) -> Option<Offer> {
        if self.probe.is_none() && self.asked.is_none_or(|at| at.elapsed() >= PROBE_INTERVAL) {
            self.asked = Some(Instant::now());
            self.probe = Some(wire.start(best_offer(wire.bus.clone(), patience)));
        }
        if let Some(probe) = &self.probe {
            let answer = if waits { Ok(probe.recv().ok().flatten()) } else { probe.try_recv() };
            if !matches!(answer, Err(TryRecvError::Empty)) {
                self.offer = answer.ok().flatten();
                self.probe = None;
            }
        }
        self.offer
    }
}

/// The service with the fewest bodies. One in this process frees nothing, and so comes last.
async fn best_offer(bus: Bus, patience: Duration) -> Option<Offer> {
    let mut offers = Vec::new();
    for engine in bus.find(MODULE, Route::Any) {
        // The first call may have to dial, so the second is the one that is timed.
        if bus.call_within(patience, Route::Engine(engine), Ping).await.is_err() {
            continue;
        }
        let asked = Instant::now();
        if let Ok(load) = bus.call_within(patience, Route::Engine(engine), Ping).await {
            let rank = (engine == bus.id(), load.bodies);
            offers.push((rank, Offer { engine, round_trip: asked.elapsed() }));
        }
    }
    offers.into_iter().min_by_key(|(rank, _)| *rank).map(|(_, offer)| offer)
}

/// A context in a service, which closes when this is dropped.
///
/// Its number is never used again, so a step that was given up on cannot touch a later scene.
pub(crate) struct Context {
    wire: Wire,
    engine: EngineId,
    number: u64,
}

impl Context {
    pub(crate) fn new(wire: Wire, engine: EngineId) -> Self {
        Self { wire, engine, number: u64::from_le_bytes(protocol::random_bytes()) }
    }

    pub(crate) fn step(
        &self,
        order: &Order,
        compression: Compression,
        deadline: Duration,
    ) -> Result<(Report, StepCost), Failure> {
        let mut cost = StepCost { is_at_edge: true, ..StepCost::default() };
        let opens = order.open.is_some();
        let plain = order.encode();
        let packing = Instant::now();
        let order = pack(plain, compression);
        cost.host_compression = packing.elapsed();
        cost.sent_bytes = order.plain_bytes;
        cost.sent_compressed_bytes = order.bytes.len();

        let bus = self.wire.bus.clone();
        let engine = self.engine;
        let asked = Instant::now();
        let call = Step { context: self.number, opens, order, compression };
        let answer = self
            .wire
            .start(async move { bus.call_within(deadline, Route::Engine(engine), call).await });
        let reply = answer.recv().unwrap_or(Err(CallError::Disconnected))??;
        let micros = |count: u32| Duration::from_micros(count.into());
        cost.simulation = micros(reply.simulation_us);
        cost.service_compression = micros(reply.compression_us);
        cost.service_decompression = micros(reply.decompression_us);
        let served = cost.simulation + cost.service_compression + cost.service_decompression;
        cost.network = asked.elapsed().saturating_sub(served);

        cost.received_bytes = reply.report.plain_bytes;
        cost.received_compressed_bytes = reply.report.bytes.len();
        let unpacking = Instant::now();
        let plain = unpack(reply.report)?;
        cost.host_decompression = unpacking.elapsed();
        Ok((Report::decode(&plain)?, cost))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let bus = self.wire.bus.clone();
        let engine = self.engine;
        let context = self.number;
        self.wire
            .runtime
            .spawn(async move { _ = bus.call(Route::Engine(engine), Close { context }).await });
    }
}
