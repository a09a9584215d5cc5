//! One zone instance's physics, a step at a time, in whichever home should have it.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    time::{Duration, Instant},
};

use bus::Bus;
use protocol::{
    calls::physics::Compression,
    physics::{Changes, Ground, Stepped},
};
use tokio::runtime::Handle;

use crate::{
    Home, Refusal,
    edge::{Context, Failure, Offer, Scout, Wire},
    ledger::Ledger,
    order::Order,
    policy::Policy,
    report::Report,
    scene::Scene,
};

/// A scene in which nothing stirs steps once in this many ticks, which keeps its context alive and
/// finds out whether its service is.
const QUIET_TICKS: u32 = 32;

/// How many times the usual patience the longest step gets, such as one that builds the scene.
const UTMOST_PATIENCE: u32 = 8;

#[derive(Clone, Copy, Debug)]
pub struct PhysicsSettings {
    pub home: Home,
    pub compression: Compression,
    /// How much later than usual the service may answer before the world goes on without it.
    pub patience: Duration,
}

impl Default for PhysicsSettings {
    fn default() -> Self {
        let patience = Duration::from_millis(250);
        Self { home: Home::default(), compression: Compression::default(), patience }
    }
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

#[derive(Debug, Default)]
pub struct Outcome {
    pub stepped: Stepped,
    /// `None` if there was nothing to step.
    pub cost: Option<StepCost>,
    /// One for each thing that was left out.
    pub refusals: Vec<Refusal>,
    /// Why this step ran locally although it was meant for a service.
    pub fallback: Option<String>,
}

enum Place {
    Nowhere,
    Local(Box<Scene>),
    Edge(Context),
}

pub struct Stepper {
    settings: PhysicsSettings,
    /// `None` keeps it at home.
    wire: Option<Wire>,
    ledger: Ledger,
    place: Place,
    policy: Policy,
    scout: Scout,
    born: Instant,
    last_step: Option<Duration>,
    skipped_ticks: u32,
}

impl Stepper {
    pub fn new(
        ground: Arc<Ground>,
        settings: PhysicsSettings,
        bus: &Bus,
        runtime: &Handle,
    ) -> Result<Self, Refusal> {
        let wire = Some(Wire { bus: bus.clone(), runtime: runtime.clone() });
        Ok(Self { settings, wire, policy: Policy::new(settings.home), ..Self::local(ground)? })
    }

    /// One that always steps on its caller's thread, and needs no bus.
    pub fn local(ground: Arc<Ground>) -> Result<Self, Refusal> {
        let settings = PhysicsSettings { home: Home::Local, ..PhysicsSettings::default() };
        Ok(Self {
            settings,
            wire: None,
            ledger: Ledger::new(ground)?,
            place: Place::Nowhere,
            policy: Policy::new(settings.home),
            scout: Scout::default(),
            born: Instant::now(),
            last_step: None,
            skipped_ticks: 0,
        })
    }

    pub(crate) fn body_count(&self) -> usize {
        self.ledger.body_count()
    }

    /// Applies `changes`, but for `open` and `close`, and steps once. It blocks, so it must not
    /// run on one of the runtime's workers.
    pub fn step(&mut self, changes: Changes) -> Outcome {
        let started = Instant::now();
        let mut outcome = Outcome::default();
        let order = self.ledger.admit(changes, &mut outcome.refusals);
        if self.ledger.is_quiet && order.is_empty() && self.skipped_ticks < QUIET_TICKS {
            self.skipped_ticks += 1;
            return outcome;
        }
        self.skipped_ticks = 0;

        let now = started - self.born;
        let offer = self.offer();
        let was_at_edge = match self.place {
            Place::Nowhere => None,
            Place::Local(_) => Some(false),
            Place::Edge(_) => Some(true),
        };
        let wants_edge = self.policy.wants_edge(now, offer.map(|offer| offer.round_trip));
        let remote = if wants_edge { self.step_at_edge(&order, offer) } else { None };
        let remote = remote.transpose().unwrap_or_else(|failure| {
            outcome.fallback = Some(failure.to_string());
            self.policy.failed(self.born.elapsed());
            self.scout = Scout::default();
            None
        });
        let (report, mut cost) = remote.unwrap_or_else(|| self.step_locally(&order));
        outcome.stepped = self.ledger.enter(report);

        cost.total = started.elapsed();
        self.policy.ran(cost.is_at_edge, now);
        if was_at_edge == Some(cost.is_at_edge) && outcome.fallback.is_none() {
            self.policy.record(cost.total, cost.simulation);
        }
        self.last_step = Some(cost.simulation);
        Outcome { cost: Some(cost), ..outcome }
    }

    fn offer(&mut self) -> Option<Offer> {
        if self.settings.home == Home::Local || matches!(self.place, Place::Edge(_)) {
            return None;
        }
        // A scene that is meant for the service is not first built here for nothing.
        let waits = self.settings.home == Home::Edge && self.last_step.is_none();
        self.scout.look(self.wire.as_ref()?, self.settings.patience, waits)
    }

    /// A local scene is kept until the service has made its first step.
    fn step_at_edge(
        &mut self,
        order: &Order,
        offer: Option<Offer>,
    ) -> Option<Result<(Report, StepCost), Failure>> {
        let PhysicsSettings { compression, patience, .. } = self.settings;
        let utmost = patience * UTMOST_PATIENCE;
        if let Place::Edge(context) = &self.place {
            let deadline = patience + self.last_step.unwrap_or_default() * 3;
            return Some(context.step(order, compression, deadline.min(utmost)));
        }
        let context = Context::new(self.wire.clone()?, offer?.engine);
        let opened = context.step(&self.ledger.opening(&order.pushes), compression, utmost);
        if opened.is_ok() {
            self.place = Place::Edge(context);
            self.scout = Scout::default();
        }
        Some(opened)
    }

    fn step_locally(&mut self, order: &Order) -> (Report, StepCost) {
        let started = Instant::now();
        let ledger = &self.ledger;
        let kept = match std::mem::replace(&mut self.place, Place::Nowhere) {
            Place::Local(scene) => Some(scene),
            Place::Nowhere | Place::Edge(_) => None,
        };
        // A fault in the solver costs one step: the next builds the scene again from the ledger.
        let stepped = catch_unwind(AssertUnwindSafe(move || match kept {
            Some(mut scene) => (scene.step(order), scene),
            None => {
                let mut scene = Box::new(Scene::new(ledger.ground.clone()));
                (scene.step(&ledger.opening(&order.pushes)), scene)
            }
        }));
        let cost = StepCost { simulation: started.elapsed(), ..StepCost::default() };
        let Ok((report, scene)) = stepped else { return (Report::default(), cost) };
        self.place = Place::Local(scene);
        (report, cost)
    }
}
