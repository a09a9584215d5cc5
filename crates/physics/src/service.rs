//! The physics module of the bus, which steps the zones of any number of worlds.
//!
//! Each context has its own scene and thread, so one that is slow, wrong or panics costs the
//! others no more than its share of the cores. It holds nothing that its world does not.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        mpsc::{self, Receiver, SyncSender},
    },
    time::{Duration, Instant},
};

use bus::Bus;
use parking_lot::Mutex;
use protocol::{
    EngineId,
    calls::physics::{Close, Load, MODULE, Ping, Step, StepRefused, StepReply},
    limits::{PUSHERS, WORLD_BODIES, ZONE_BODIES},
};
use telemetry::{Counter, Gauge, Histogram, Telemetry};
use tokio::sync::oneshot;

use crate::{
    Refusal, check,
    compression::{pack, unpack},
    order::Order,
    scene::Scene,
};

/// Contexts and bodies of all worlds together, which bound the threads and the memory. A world
/// that is turned away steps its zone itself.
const CONTEXTS: usize = 8 * WORLD_CONTEXTS;
const WORLD_CONTEXTS: usize = 256;
const BODIES: usize = 8 * WORLD_BODIES;

/// Silence after which a context's world counts as gone. A quiet zone still steps every second.
const ABANDONED_AFTER: Duration = Duration::from_secs(10);

type Key = (EngineId, u64);
type Answer = Result<StepReply, StepRefused>;
type Job = (Step, oneshot::Sender<Answer>);

struct Context {
    /// A world waits for each step, so there is room for one.
    jobs: SyncSender<Job>,
    bodies: usize,
}

struct Desk {
    contexts: Mutex<HashMap<Key, Context>>,
    open_contexts: Gauge,
    bodies: Gauge,
    refusals: Counter,
    step_seconds: Histogram,
}

/// The running module. Dropping it takes it off the bus, and ends every context.
pub struct Service {
    bus: Bus,
    desk: Arc<Desk>,
}

impl Service {
    pub fn start(bus: &Bus, telemetry: &Telemetry) -> Self {
        let desk = Arc::new(Desk {
            contexts: Mutex::default(),
            open_contexts: telemetry.gauge("physics_service_contexts", "Zones stepped for worlds"),
            bodies: telemetry.gauge("physics_service_bodies", "Bodies in those zones"),
            refusals: telemetry.counter("physics_service_refusals", "Steps that were refused"),
            step_seconds: telemetry
                .durations("physics_service_step_seconds", "Time to simulate a step"),
        });
        bus.serve_with(&desk, |desk: Arc<Desk>, world, step: Step| async move {
            let answer = desk.clone().step(world, step).await;
            if let Err(refusal) = &answer {
                desk.refusals.inc();
                tracing::warn!(%world, %refusal, "refused a step");
            }
            answer
        });
        bus.serve_with(&desk, |desk: Arc<Desk>, world, Close { context }| async move {
            desk.close((world, context));
        });
        bus.serve_with(&desk, |desk: Arc<Desk>, _, _: Ping| async move {
            let bodies = desk.contexts.lock().values().map(|context| context.bodies).sum();
            Load { bodies }
        });
        Self { bus: bus.clone(), desk }
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.bus.retire(MODULE);
        let mut contexts = self.desk.contexts.lock();
        contexts.clear();
        self.desk.recount(&contexts);
    }
}

impl Desk {
    async fn step(self: Arc<Self>, world: EngineId, step: Step) -> Answer {
        let key = (world, step.context);
        let (reply, answer) = oneshot::channel();
        let jobs = self.jobs_of(key, step.opens)?;
        let is_taken = jobs.try_send((step, reply)).is_ok();
        drop(jobs);
        let answer = if is_taken { answer.await.ok() } else { None };
        let answer = answer.unwrap_or_else(|| Err(refused(Refusal::NotOpen)));
        if answer.is_err() {
            self.close(key);
        }
        answer
    }

    fn jobs_of(self: &Arc<Self>, key: Key, opens: bool) -> Result<SyncSender<Job>, StepRefused> {
        let mut contexts = self.contexts.lock();
        if let Some(context) = contexts.get(&key) {
            return Ok(context.jobs.clone());
        }
        if !opens {
            return Err(refused(Refusal::NotOpen));
        }
        let own = contexts.keys().filter(|(world, _)| *world == key.0).count();
        check::at_most("zones of one world", own + 1, WORLD_CONTEXTS).map_err(refused)?;
        check::at_most("zones in the service", contexts.len() + 1, CONTEXTS).map_err(refused)?;
        let (jobs, inbox) = mpsc::sync_channel(1);
        let desk = self.clone();
        std::thread::Builder::new()
            .name("physics".into())
            .spawn(move || desk.attend(key, &inbox))
            .map_err(|error| refused(format!("a thread cannot be started: {error}")))?;
        contexts.insert(key, Context { jobs: jobs.clone(), bodies: 0 });
        self.recount(&contexts);
        Ok(jobs)
    }

    fn attend(&self, key: Key, inbox: &Receiver<Job>) {
        let mut scene = None;
        while let Ok((step, reply)) = inbox.recv_timeout(ABANDONED_AFTER) {
            _ = reply.send(self.run(key, &mut scene, step).map_err(refused));
        }
        self.close(key);
    }

    /// Nothing is changed unless the whole order is sound.
    fn run(&self, key: Key, scene: &mut Option<Scene>, step: Step) -> Result<StepReply, Refusal> {
        let started = Instant::now();
        let plain = unpack(step.order)?;
        let unpacked = Instant::now();
        let order = Order::decode(&plain)?;
        if let Some(ground) = &order.open {
            check::ground(ground)?;
            *scene = Some(Scene::new(ground.clone()));
        }
        let scene = scene.as_mut().ok_or(Refusal::NotOpen)?;
        let (bodies, pushers) = scene.counts_after(&order);
        check::at_most("characters near bodies", pushers, PUSHERS)?;
        check::at_most("bodies in a zone", bodies, ZONE_BODIES)?;
        check::order(&order, &scene.ground)?;
        self.reserve(key, bodies)?;
        let plain = scene.step(&order).encode();
        let stepped = Instant::now();
        let report = pack(plain, step.compression);
        self.step_seconds.observe((stepped - unpacked).as_secs_f64());
        Ok(StepReply {
            report,
            decompression_us: (unpacked - started).as_micros() as u32,
            simulation_us: (stepped - unpacked).as_micros() as u32,
            compression_us: stepped.elapsed().as_micros() as u32,
        })
    }

    fn reserve(&self, key: Key, bodies: usize) -> Result<(), Refusal> {
        let mut contexts = self.contexts.lock();
        if contexts.get(&key).ok_or(Refusal::NotOpen)?.bodies == bodies {
            return Ok(());
        }
        let mut own = bodies;
        let mut all = bodies;
        for (other, context) in contexts.iter().filter(|(other, _)| **other != key) {
            own += if other.0 == key.0 { context.bodies } else { 0 };
            all += context.bodies;
        }
        check::at_most("bodies of one world", own, WORLD_BODIES)?;
        check::at_most("bodies in the service", all, BODIES)?;
        contexts.entry(key).and_modify(|context| context.bodies = bodies);
        self.recount(&contexts);
        Ok(())
    }

    fn close(&self, key: Key) {
        let mut contexts = self.contexts.lock();
        contexts.remove(&key);
        self.recount(&contexts);
    }

    fn recount(&self, contexts: &HashMap<Key, Context>) {
        self.open_contexts.set(contexts.len() as f64);
        self.bodies.set(contexts.values().map(|context| context.bodies).sum::<usize>() as f64);
    }
}

fn refused(reason: impl ToString) -> StepRefused {
    StepRefused(reason.to_string())
}
