//! The physics module of the bus, which steps the zones of any number of worlds.
//!
//! Each context has its own scene and thread, so one that is slow, wrong or panics costs the
//! others no more than its share of the cores. It holds nothing that its world does not.

use std::{
    collections::HashMap,
    sync::{Arc, mpsc},
    time::{Duration, Instant},
};

use bus::Bus;
use parking_lot::Mutex;
use protocol::{
    EngineId,
    calls::physics::{Close, MODULE, PhysicsLoad, Ping, Step, StepRefused, StepReply},
    limits::{PUSHERS, WORLD_BODIES, ZONE_BODIES},
};
use telemetry::{Counter, Gauge, Histogram, Telemetry};
use tokio::sync::oneshot;

use crate::{
    InputError,
    compression::{pack, unpack},
    input::StepInput,
    scene::Scene,
    validate,
};

/// Contexts and bodies of all worlds together, which bound the threads and the memory. A world
/// that is refused steps its zone itself.
const MAX_CONTEXTS: usize = 8 * WORLD_CONTEXTS;
const WORLD_CONTEXTS: usize = 256;
const MAX_BODIES: usize = 8 * WORLD_BODIES;

/// After this, a context's world counts as gone. A quiet zone still steps every second.
const IDLE_TIMEOUT: Duration = Duration::from_secs(10);

type StepAnswer = Result<StepReply, StepRefused>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ContextId {
    world: EngineId,
    context: u64,
}

struct StepJob {
    step: Step,
    reply: oneshot::Sender<StepAnswer>,
}

/// A world waits for each step, so there is room for one.
type JobSender = mpsc::SyncSender<StepJob>;

struct OpenContext {
    jobs: JobSender,
    bodies: usize,
}

struct ServiceState {
    contexts: Mutex<HashMap<ContextId, OpenContext>>,
    open_contexts: Gauge,
    bodies: Gauge,
    refusals: Counter,
    step_seconds: Histogram,
}

/// The running module. Dropping it takes it off the bus, and ends every context.
pub struct PhysicsService {
    bus: Bus,
    state: Arc<ServiceState>,
}

impl PhysicsService {
    pub fn start(bus: &Bus, telemetry: &Telemetry) -> Self {
        let state = Arc::new(ServiceState {
            contexts: Mutex::default(),
            open_contexts: telemetry.gauge("physics_service_contexts", "Zones stepped for worlds"),
            bodies: telemetry.gauge("physics_service_bodies", "Bodies in those zones"),
            refusals: telemetry.counter("physics_service_refusals", "Steps that were refused"),
            step_seconds: telemetry
                .durations("physics_service_step_seconds", "Time to simulate a step"),
        });
        bus.serve_with(&state, |state: Arc<ServiceState>, world, step: Step| async move {
            let answer = state.clone().step(world, step).await;
            if let Err(refusal) = &answer {
                state.refusals.inc();
                tracing::warn!(%world, %refusal, "refused a step");
            }
            answer
        });
        bus.serve_with(&state, |state: Arc<ServiceState>, world, Close { context }| async move {
            state.close(ContextId { world, context });
        });
        bus.serve_with(&state, |state: Arc<ServiceState>, _, _: Ping| async move {
            let bodies = state.contexts.lock().values().map(|context| context.bodies).sum();
            PhysicsLoad { bodies }
        });
        Self { bus: bus.clone(), state }
    }
}

impl Drop for PhysicsService {
    fn drop(&mut self) {
        self.bus.retire(MODULE);
        let mut contexts = self.state.contexts.lock();
        contexts.clear();
        self.state.update_gauges(&contexts);
    }
}

impl ServiceState {
    async fn step(self: Arc<Self>, world: EngineId, step: Step) -> StepAnswer {
        let id = ContextId { world, context: step.context };
        let (reply, answer) = oneshot::channel();
        let jobs = self.queue(id, step.opens)?;
        let is_taken = jobs.try_send(StepJob { step, reply }).is_ok();
        drop(jobs);
        let answer = if is_taken { answer.await.ok() } else { None };
        let answer = answer.unwrap_or_else(|| Err(InputError::NotOpen.into()));
        if answer.is_err() {
            self.close(id);
        }
        answer
    }

    fn queue(self: &Arc<Self>, id: ContextId, opens: bool) -> Result<JobSender, StepRefused> {
        let mut contexts = self.contexts.lock();
        if let Some(context) = contexts.get(&id) {
            return Ok(context.jobs.clone());
        }
        if !opens {
            return Err(InputError::NotOpen.into());
        }
        let own = contexts.keys().filter(|other| other.world == id.world).count();
        validate::at_most("zones of one world", own + 1, WORLD_CONTEXTS)?;
        validate::at_most("zones in the service", contexts.len() + 1, MAX_CONTEXTS)?;
        let (jobs, inbox) = mpsc::sync_channel(1);
        let state = self.clone();
        let thread = std::thread::Builder::new().name("physics".into());
        let spawned = thread.spawn(move || state.run_context(id, &inbox));
        spawned.map_err(|error| StepRefused(format!("a thread cannot be started: {error}")))?;
        contexts.insert(id, OpenContext { jobs: jobs.clone(), bodies: 0 });
        self.update_gauges(&contexts);
        Ok(jobs)
    }

    fn run_context(&self, id: ContextId, inbox: &mpsc::Receiver<StepJob>) {
        let mut scene = None;
        while let Ok(StepJob { step, reply }) = inbox.recv_timeout(IDLE_TIMEOUT) {
            _ = reply.send(self.run(id, &mut scene, step));
        }
        self.close(id);
    }

    /// Nothing is changed unless the whole input is valid.
    fn run(&self, id: ContextId, scene: &mut Option<Scene>, step: Step) -> StepAnswer {
        let started = Instant::now();
        let plain = unpack(step.order)?;
        let unpacked = Instant::now();
        let input = StepInput::decode(&plain)?;
        if let Some(ground) = &input.open {
            validate::ground(ground)?;
            *scene = Some(Scene::new(ground.clone()));
        }
        let scene = scene.as_mut().ok_or(InputError::NotOpen)?;
        let (bodies, pushers) = scene.counts_after(&input);
        validate::at_most("characters near bodies", pushers, PUSHERS)?;
        validate::at_most("bodies in a zone", bodies, ZONE_BODIES)?;
        input.validate(&scene.ground)?;
        self.reserve(id, bodies)?;
        let plain = scene.step(&input).encode();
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

    fn reserve(&self, id: ContextId, bodies: usize) -> Result<(), InputError> {
        let mut contexts = self.contexts.lock();
        if contexts.get(&id).ok_or(InputError::NotOpen)?.bodies == bodies {
            return Ok(());
        }
        let others = || contexts.iter().filter(|(other, _)| **other != id);
        let of_world = others().filter(|(other, _)| other.world == id.world);
        let own = bodies + of_world.map(|(_, context)| context.bodies).sum::<usize>();
        let all = bodies + others().map(|(_, context)| context.bodies).sum::<usize>();
        validate::at_most("bodies of one world", own, WORLD_BODIES)?;
        validate::at_most("bodies in the service", all, MAX_BODIES)?;
        contexts.entry(id).and_modify(|context| context.bodies = bodies);
        self.update_gauges(&contexts);
        Ok(())
    }

    fn close(&self, id: ContextId) {
        let mut contexts = self.contexts.lock();
        contexts.remove(&id);
        self.update_gauges(&contexts);
    }

    fn update_gauges(&self, contexts: &HashMap<ContextId, OpenContext>) {
        self.open_contexts.set(contexts.len() as f64);
        self.bodies.set(contexts.values().map(|context| context.bodies).sum::<usize>() as f64);
    }
}

impl From<InputError> for StepRefused {
    fn from(error: InputError) -> Self {
        Self(error.to_string())
    }
}
