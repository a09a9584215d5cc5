//! Physics as the tick sees it: changes are left, results are picked up, and neither waits.

use std::{collections::BTreeMap, sync::Arc};

use bus::Bus;
use parking_lot::{Condvar, Mutex};
use protocol::{
    ZoneId,
    limits::STEP_PUSHES,
    physics::{BodyId, Changes, Ground, Stepped},
};
use rustc_hash::FxHashSet;
use telemetry::{Counter, Gauge, Histogram, Telemetry};
use tokio::runtime::Handle;

use crate::{Outcome, PhysicsSettings, Stepper};

/// Results that may wait for the tick. With this many, the zone's thread waits instead.
const WAITING_RESULTS: usize = 2;

#[derive(Clone)]
struct Metrics {
    local_zones: Gauge,
    edge_zones: Gauge,
    bodies: Gauge,
    fallbacks: Counter,
    refusals: Counter,
    step_seconds: Histogram,
}

impl Metrics {
    /// Adds a zone to the gauges, or with a `sign` of -1 takes it out.
    fn count(&self, (is_at_edge, bodies): (bool, usize), sign: f64) {
        let zones = if is_at_edge { &self.edge_zones } else { &self.local_zones };
        zones.inc_by(sign);
        self.bodies.inc_by(sign * bodies as f64);
    }
}

#[derive(Default)]
struct Tray {
    /// The ticks since the step in progress began, as one. They get one step between them, so a
    /// scene that cannot keep up slows down, and builds no queue.
    pending: Option<Changes>,
    results: Vec<Stepped>,
    is_closed: bool,
}

/// What lies between the tick and one zone's thread.
#[derive(Default)]
struct Lane {
    tray: Mutex<Tray>,
    changed: Condvar,
}

impl Lane {
    fn next(&self) -> Option<Changes> {
        let mut tray = self.tray.lock();
        while !tray.is_closed {
            if tray.results.len() < WAITING_RESULTS && tray.pending.is_some() {
                return tray.pending.take();
            }
            self.changed.wait(&mut tray);
        }
        None
    }

    fn publish(&self, mut stepped: Stepped) {
        let mut tray = self.tray.lock();
        if let Some(pending) = &tray.pending {
            forget(std::slice::from_mut(&mut stepped), pending);
        }
        if !stepped.is_empty() {
            tray.results.push(stepped);
        }
    }
}

/// The tick's end of a lane. Dropping it ends the thread.
struct Zone(Arc<Lane>);

impl Drop for Zone {
    fn drop(&mut self) {
        self.0.tray.lock().is_closed = true;
        self.0.changed.notify_one();
    }
}

/// The physics of one world's zones.
pub struct Client {
    settings: PhysicsSettings,
    bus: Bus,
    runtime: Handle,
    metrics: Metrics,
    zones: BTreeMap<ZoneId, Zone>,
}

impl Client {
    pub fn new(
        settings: PhysicsSettings,
        bus: &Bus,
        runtime: &Handle,
        telemetry: &Telemetry,
    ) -> Self {
        let metrics = Metrics {
            local_zones: telemetry
                .gauge("physics_local_zones", "Zones whose bodies step in the world"),
            edge_zones: telemetry
                .gauge("physics_edge_zones", "Zones whose bodies step in a service"),
            bodies: telemetry.gauge("physics_bodies", "Loose bodies in this world's zones"),
            fallbacks: telemetry
                .counter("physics_fallbacks", "Steps that a service failed, and the world made"),
            refusals: telemetry
                .counter("physics_refusals", "Grounds, bodies, characters and pushes left out"),
            step_seconds: telemetry
                .durations("physics_step_seconds", "Time from a step's changes to its result"),
        };
        Self {
            settings,
            bus: bus.clone(),
            runtime: runtime.clone(),
            metrics,
            zones: BTreeMap::new(),
        }
    }

    /// Hands over a tick's changes. Those for a zone that is not open are dropped.
    pub fn submit(&mut self, zone: ZoneId, mut changes: Changes) {
        if changes.close || changes.open.is_some() {
            self.zones.remove(&zone);
        }
        if let Some(ground) = changes.open.take().filter(|_| !changes.close)
            && let Err(error) = self.open(zone, ground)
        {
            self.metrics.refusals.inc();
            tracing::error!(zone = zone.0, %error, "this zone's bodies will not move");
        }
        let Some(Zone(lane)) = self.zones.get(&zone) else { return };
        let mut tray = lane.tray.lock();
        forget(&mut tray.results, &changes);
        tray.pending = Some(match tray.pending.take() {
            Some(earlier) => joined(earlier, changes),
            None => changes,
        });
        lane.changed.notify_one();
    }

    /// The results that have come in, each zone's in order. None tells of a body that has since
    /// been removed or replaced.
    pub fn take(&mut self) -> Vec<(ZoneId, Stepped)> {
        let mut taken = Vec::new();
        for (zone, Zone(lane)) in &self.zones {
            let results = std::mem::take(&mut lane.tray.lock().results);
            if results.len() >= WAITING_RESULTS {
                lane.changed.notify_one();
            }
            taken.extend(results.into_iter().map(|stepped| (*zone, stepped)));
        }
        taken
    }

    fn open(
        &mut self,
        zone: ZoneId,
        ground: Arc<Ground>,
    ) -> Result<(), Box<dyn std::error::Error>> {
        let stepper = Stepper::new(ground, self.settings, &self.bus, &self.runtime)?;
        let lane = Arc::new(Lane::default());
        let metrics = self.metrics.clone();
        let end = Zone(lane.clone());
        std::thread::Builder::new()
            .name("physics".into())
            .spawn(move || run(zone, stepper, &lane, &metrics))?;
        self.zones.insert(zone, end);
        Ok(())
    }
}

fn run(ZoneId(zone): ZoneId, mut stepper: Stepper, lane: &Lane, metrics: &Metrics) {
    let mut counted = (false, 0);
    let mut has_complained = false;
    metrics.count(counted, 1.0);
    while let Some(changes) = lane.next() {
        let Outcome { stepped, cost, refusals, fallback } = stepper.step(changes);
        metrics.refusals.inc_by(refusals.len() as u64);
        // The same mistake is apt to come with every tick.
        if let Some(first) = refusals.first().filter(|_| !has_complained) {
            tracing::warn!(zone, count = refusals.len(), "physics left something out: {first}");
        }
        has_complained = !refusals.is_empty();
        if let Some(reason) = fallback {
            metrics.fallbacks.inc();
            tracing::warn!(zone, %reason, "the physics service failed; going on locally");
        }
        if let Some(cost) = cost {
            metrics.step_seconds.observe(cost.total.as_secs_f64());
            let state = (cost.is_at_edge, stepper.body_count());
            if state.0 != counted.0 {
                tracing::info!(zone, in_service = state.0, "physics has changed its home");
            }
            if state != counted {
                metrics.count(state, 1.0);
                metrics.count(std::mem::replace(&mut counted, state), -1.0);
            }
        }
        lane.publish(stepped);
    }
    metrics.count(counted, -1.0);
}

fn edited_by(changes: &Changes) -> FxHashSet<BodyId> {
    changes.remove.iter().copied().chain(changes.add.iter().map(|body| body.id)).collect()
}

/// Drops the news of bodies that `later` removes or replaces.
fn forget(results: &mut [Stepped], later: &Changes) {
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
pub(crate) fn joined(mut earlier: Changes, mut later: Changes) -> Changes {
    let edited = edited_by(&later);
    earlier.add.retain(|body| !edited.contains(&body.id));
    earlier.add.append(&mut later.add);
    earlier.remove.append(&mut later.remove);
    earlier.remove.sort_unstable();
    earlier.remove.dedup();
    earlier.pushes.append(&mut later.pushes);
    earlier.pushes.truncate(STEP_PUSHES);
    Changes { pushers: later.pushers, ..earlier }
}
