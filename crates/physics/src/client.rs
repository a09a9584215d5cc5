//! The tick's interface to physics. Submitting changes and taking results never block.

use std::{collections::BTreeMap, error::Error, sync::Arc};

use bus::Bus;
use parking_lot::{Condvar, Mutex};
use protocol::{
    ZoneId,
    limits::STEP_PUSHES,
    physics::{BodyId, PhysicsChanges, StaticGeometry, StepResult},
};
use rustc_hash::FxHashSet;
use telemetry::{Counter, Gauge, Histogram, Telemetry};
use tokio::runtime::Handle;

use crate::{PhysicsSettings, StepOutcome, Stepper};

/// Results that may wait for the tick. With this many, the zone's thread waits instead.
const MAX_RESULTS: usize = 2;

#[derive(Clone)]
struct ClientMetrics {
    local_zones: Gauge,
    edge_zones: Gauge,
    bodies: Gauge,
    fallbacks: Counter,
    refusals: Counter,
    step_seconds: Histogram,
}

impl ClientMetrics {
    /// Adds a zone to the gauges, or with a `sign` of -1 takes it out.
    fn count(&self, is_at_edge: bool, bodies: usize, sign: f64) {
        let zones = if is_at_edge { &self.edge_zones } else { &self.local_zones };
        zones.inc_by(sign);
        self.bodies.inc_by(sign * bodies as f64);
    }
}

#[derive(Default)]
struct ZoneQueue {
    /// The changes since the step in progress began, merged. They share one step, so a
    /// scene that cannot keep up slows down, and builds no queue.
    pending: Option<PhysicsChanges>,
    results: Vec<StepResult>,
    is_closed: bool,
}

/// Connects the tick and one zone's thread.
#[derive(Default)]
struct ZoneChannel {
    queue: Mutex<ZoneQueue>,
    changed: Condvar,
}

impl ZoneChannel {
    fn next(&self) -> Option<PhysicsChanges> {
        let mut queue = self.queue.lock();
        self.changed.wait_while(&mut queue, |queue| {
            !queue.is_closed && (queue.pending.is_none() || queue.results.len() >= MAX_RESULTS)
        });
        queue.pending.take().filter(|_| !queue.is_closed)
    }

    fn publish(&self, mut stepped: StepResult) {
        let mut queue = self.queue.lock();
        if let Some(pending) = &queue.pending {
            drop_stale(std::slice::from_mut(&mut stepped), pending);
        }
        if !stepped.is_empty() {
            queue.results.push(stepped);
        }
    }
}

/// The tick's end of a channel. Dropping it ends the thread.
struct ZoneHandle(Arc<ZoneChannel>);

impl Drop for ZoneHandle {
    fn drop(&mut self) {
        self.0.queue.lock().is_closed = true;
        self.0.changed.notify_one();
    }
}

/// The physics of one world's zones.
pub struct PhysicsClient {
    settings: PhysicsSettings,
    bus: Bus,
    runtime: Handle,
    metrics: ClientMetrics,
    zones: BTreeMap<ZoneId, ZoneHandle>,
}

impl PhysicsClient {
    pub fn new(
        settings: PhysicsSettings,
        bus: &Bus,
        runtime: &Handle,
        telemetry: &Telemetry,
    ) -> Self {
        let metrics = ClientMetrics {
            local_zones: telemetry
                .gauge("physics_local_zones", "Zones whose bodies step in the world"),
            edge_zones: telemetry
                .gauge("physics_edge_zones", "Zones whose bodies step in a service"),
            bodies: telemetry.gauge("physics_bodies", "Rigid bodies in this world's zones"),
            fallbacks: telemetry
                .counter("physics_fallbacks", "Steps that a service failed, and the world made"),
            refusals: telemetry
                .counter("physics_refusals", "Grounds, bodies, characters and pushes left out"),
            step_seconds: telemetry
                .durations("physics_step_seconds", "Time from a step's changes to its result"),
        };
        let zones = BTreeMap::new();
        Self { settings, bus: bus.clone(), runtime: runtime.clone(), metrics, zones }
    }

    /// Hands over a tick's changes. Those for a zone that is not open are dropped.
    pub fn submit(&mut self, zone: ZoneId, mut changes: PhysicsChanges) {
        if changes.close || changes.open.is_some() {
            self.zones.remove(&zone);
        }
        if let Some(ground) = changes.open.take().filter(|_| !changes.close)
            && let Err(error) = self.open(zone, ground)
        {
            self.metrics.refusals.inc();
            tracing::error!(zone = zone.0, %error, "this zone's bodies will not move");
        }
        let Some(ZoneHandle(channel)) = self.zones.get(&zone) else { return };
        let mut queue = channel.queue.lock();
        drop_stale(&mut queue.results, &changes);
        queue.pending = Some(match queue.pending.take() {
            Some(earlier) => merge(earlier, changes),
            None => changes,
        });
        channel.changed.notify_one();
    }

    /// The results that have come in, each zone's in order. None mentions a body that has since
    /// been removed or replaced.
    pub fn take_results(&mut self) -> Vec<(ZoneId, StepResult)> {
        let mut taken = Vec::new();
        for (zone, ZoneHandle(channel)) in &self.zones {
            let results = std::mem::take(&mut channel.queue.lock().results);
            if results.len() >= MAX_RESULTS {
                channel.changed.notify_one();
            }
            taken.extend(results.into_iter().map(|stepped| (*zone, stepped)));
        }
        taken
    }

    fn open(&mut self, zone: ZoneId, ground: Arc<StaticGeometry>) -> Result<(), Box<dyn Error>> {
        let stepper = Stepper::new(ground, self.settings, &self.bus, &self.runtime)?;
        let channel = Arc::new(ZoneChannel::default());
        let metrics = self.metrics.clone();
        let handle = ZoneHandle(channel.clone());
        let thread = std::thread::Builder::new().name("physics".into());
        thread.spawn(move || run(zone, stepper, &channel, &metrics))?;
        self.zones.insert(zone, handle);
        Ok(())
    }
}

fn run(ZoneId(zone): ZoneId, mut stepper: Stepper, channel: &ZoneChannel, metrics: &ClientMetrics) {
    let mut is_at_edge = false;
    let mut bodies = 0;
    let mut has_logged = false;
    metrics.count(is_at_edge, bodies, 1.0);
    while let Some(changes) = channel.next() {
        let StepOutcome { stepped, cost, refusals, fallback } = stepper.step(changes);
        metrics.refusals.inc_by(refusals.len() as u64);
        // The same error tends to repeat every tick.
        if let Some(first) = refusals.first().filter(|_| !has_logged) {
            tracing::warn!(zone, count = refusals.len(), "physics left something out: {first}");
        }
        has_logged = !refusals.is_empty();
        if let Some(reason) = fallback {
            metrics.fallbacks.inc();
            tracing::warn!(zone, %reason, "the physics service failed; going on locally");
        }
        if let Some(cost) = cost {
            metrics.step_seconds.observe(cost.total.as_secs_f64());
            if cost.is_at_edge != is_at_edge {
                tracing::info!(zone, in_service = cost.is_at_edge, "physics changed its backend");
            }
            if cost.is_at_edge != is_at_edge || stepper.body_count() != bodies {
                metrics.count(cost.is_at_edge, stepper.body_count(), 1.0);
                metrics.count(is_at_edge, bodies, -1.0);
                is_at_edge = cost.is_at_edge;
                bodies = stepper.body_count();
            }
        }
        channel.publish(stepped);
    }
    metrics.count(is_at_edge, bodies, -1.0);
}

fn edited_by(changes: &PhysicsChanges) -> FxHashSet<BodyId> {
    changes.remove.iter().copied().chain(changes.add.iter().map(|body| body.id)).collect()
}

/// Drops the results for bodies that `later` removes or replaces.
fn drop_stale(results: &mut [StepResult], later: &PhysicsChanges) {
    if results.is_empty() || (later.remove.is_empty() && later.add.is_empty()) {
        return;
    }
    let edited = edited_by(later);
    for stepped in results {
        stepped.moved.retain(|(id, _)| !edited.contains(id));
        stepped.slept.retain(|id| !edited.contains(id));
    }
}

/// Two ticks' changes as one, which does not grow when the same bodies change again.
pub(crate) fn merge(mut earlier: PhysicsChanges, mut later: PhysicsChanges) -> PhysicsChanges {
    let edited = edited_by(&later);
    earlier.add.retain(|body| !edited.contains(&body.id));
    earlier.add.append(&mut later.add);
    earlier.remove.append(&mut later.remove);
    earlier.remove.sort_unstable();
    earlier.remove.dedup();
    earlier.pushes.append(&mut later.pushes);
    earlier.pushes.truncate(STEP_PUSHES);
    PhysicsChanges { pushers: later.pushers, ..earlier }
}
