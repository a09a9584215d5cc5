//! The remote backend: finding a service, and stepping a context in it.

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
    InputError,
    compression::{pack, unpack},
    input::StepInput,
    report::StepReport,
};

const PROBE_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Debug, thiserror::Error)]
pub(crate) enum EdgeError {
    #[error(transparent)]
    Call(#[from] CallError),
    #[error("it refused: {0}")]
    Refused(#[from] StepRefused),
    #[error(transparent)]
    Unreadable(#[from] InputError),
}

/// Where a step's time and bytes went. A local step has only `total` and `simulation`.
#[derive(Clone, Copy, Debug, Default)]
pub struct StepCost {
    pub is_at_edge: bool,
    pub total: Duration,
    pub simulation: Duration,
    /// The call, less the service's own work.
    pub network: Duration,
    pub host_compression: Duration,
    pub host_decompression: Duration,
    pub service_compression: Duration,
    pub service_decompression: Duration,
    pub sent_bytes: usize,
    pub sent_compressed_bytes: usize,
    pub received_bytes: usize,
    pub received_compressed_bytes: usize,
}

/// The bus, for a thread outside the runtime.
#[derive(Clone)]
pub(crate) struct BusHandle {
    pub(crate) bus: Bus,
    pub(crate) runtime: Handle,
}

impl BusHandle {
    /// If the runtime stops meanwhile, the channel just closes.
    fn spawn<F: Future<Output: Send> + Send + 'static>(&self, work: F) -> Receiver<F::Output> {
        let (sender, answer) = mpsc::sync_channel(1);
        self.runtime.spawn(async move { _ = sender.send(work.await) });
        answer
    }
}

/// A service that has answered.
#[derive(Clone, Copy)]
pub(crate) struct EdgeService {
    pub(crate) engine: EngineId,
    pub(crate) round_trip: Duration,
}

/// Probes for services in the background, so that one that hangs delays no step.
#[derive(Default)]
pub(crate) struct ServiceDiscovery {
    service: Option<EdgeService>,
    asked: Option<Instant>,
    probe: Option<Receiver<Option<EdgeService>>>,
}

impl ServiceDiscovery {
    /// The result of the last probe. With `waits`, it blocks for the one in progress.
    pub(crate) fn poll(
        &mut self,
        handle: &BusHandle,
        timeout: Duration,
        waits: bool,
    ) -> Option<EdgeService> {
        if self.probe.is_none() && self.asked.is_none_or(|at| at.elapsed() >= PROBE_INTERVAL) {
            self.asked = Some(Instant::now());
            self.probe = Some(handle.spawn(least_loaded_service(handle.bus.clone(), timeout)));
        }
        if let Some(probe) = &self.probe {
            let answer = if waits { Ok(probe.recv().ok().flatten()) } else { probe.try_recv() };
            if !matches!(answer, Err(TryRecvError::Empty)) {
                self.service = answer.ok().flatten();
                self.probe = None;
            }
        }
        self.service
    }
}

/// The service with the fewest bodies. One in this process offloads nothing, and so comes last.
async fn least_loaded_service(bus: Bus, timeout: Duration) -> Option<EdgeService> {
    let mut candidates = Vec::new();
    for engine in bus.find(MODULE, Route::Any) {
        // The first call may have to dial, so the second is the one that is timed.
        if bus.call_within(timeout, Route::Engine(engine), Ping).await.is_err() {
            continue;
        }
        let asked = Instant::now();
        if let Ok(load) = bus.call_within(timeout, Route::Engine(engine), Ping).await {
            let rank = (engine == bus.id(), load.bodies);
            candidates.push((rank, EdgeService { engine, round_trip: asked.elapsed() }));
        }
    }
    candidates.into_iter().min_by_key(|(rank, _)| *rank).map(|(_, service)| service)
}

/// A context in a service, which closes when this is dropped.
///
/// Its number is never reused, so a step that timed out cannot touch a later scene.
pub(crate) struct EdgeContext {
    handle: BusHandle,
    engine: EngineId,
    number: u64,
}

impl EdgeContext {
    pub(crate) fn new(handle: BusHandle, engine: EngineId) -> Self {
        Self { handle, engine, number: u64::from_le_bytes(protocol::random_bytes()) }
    }

    pub(crate) fn step(
        &self,
        input: &StepInput,
        compression: Compression,
        deadline: Duration,
    ) -> Result<(StepReport, StepCost), EdgeError> {
        let mut cost = StepCost { is_at_edge: true, ..StepCost::default() };
        let opens = input.open.is_some();
        let plain = input.encode();
        let packing = Instant::now();
        let packed = pack(plain, compression);
        cost.host_compression = packing.elapsed();
        cost.sent_bytes = packed.plain_bytes;
        cost.sent_compressed_bytes = packed.bytes.len();

        let bus = self.handle.bus.clone();
        let route = Route::Engine(self.engine);
        let asked = Instant::now();
        let call = Step { context: self.number, opens, order: packed, compression };
        let answer = self.handle.spawn(async move { bus.call_within(deadline, route, call).await });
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
        Ok((StepReport::decode(&plain)?, cost))
    }
}

impl Drop for EdgeContext {
    fn drop(&mut self) {
        let bus = self.handle.bus.clone();
        let route = Route::Engine(self.engine);
        let close = Close { context: self.number };
        self.handle.runtime.spawn(async move { _ = bus.call(route, close).await });
    }
}
