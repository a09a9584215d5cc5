//! One zone instance's physics, a step at a time, on the backend that the policy chooses.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    time::{Duration, Instant},
};

use bus::Bus;
use protocol::{
    calls::physics::Compression,
    physics::{PhysicsChanges, StaticGeometry, StepResult},
};
use tokio::runtime::Handle;

use crate::{
    InputError, PhysicsMode,
    edge::{BusHandle, EdgeContext, EdgeError, EdgeService, ServiceDiscovery, StepCost},
    input::StepInput,
    mirror::SceneMirror,
    policy::OffloadPolicy,
    report::StepReport,
    scene::Scene,
};

/// A sleeping scene steps once in this many ticks, as a keep-alive for its remote context and a
/// health check of its service.
const QUIET_TICKS: u32 = 32;

/// The multiple of the timeout that the longest step gets, such as one that builds the scene.
const MAX_TIMEOUT_FACTOR: u32 = 8;

#[derive(Clone, Copy, Debug)]
pub struct PhysicsSettings {
    pub mode: PhysicsMode,
    pub compression: Compression,
    /// How much later than usual the service may answer before the world falls back to local steps.
    pub timeout: Duration,
}

impl Default for PhysicsSettings {
    fn default() -> Self {
        let timeout = Duration::from_millis(250);
        Self { mode: PhysicsMode::default(), compression: Compression::default(), timeout }
    }
}

#[derive(Debug, Default)]
pub struct StepOutcome {
    pub stepped: StepResult,
    /// `None` if there was nothing to step.
    pub cost: Option<StepCost>,
    /// One for each thing that was left out.
    pub refusals: Vec<InputError>,
    /// Why this step ran locally although it was meant for a service.
    pub fallback: Option<String>,
}

/// The backend that holds the scene.
enum SceneBackend {
    Local(Box<Scene>),
    Edge(EdgeContext),
}

pub struct Stepper {
    settings: PhysicsSettings,
    /// `None` if it only steps locally.
    handle: Option<BusHandle>,
    mirror: SceneMirror,
    /// `None` until a step has built the scene.
    backend: Option<SceneBackend>,
    policy: OffloadPolicy,
    discovery: ServiceDiscovery,
    created: Instant,
    last_step: Option<Duration>,
    skipped_ticks: u32,
}

impl Stepper {
    pub fn new(
        ground: Arc<StaticGeometry>,
        settings: PhysicsSettings,
        bus: &Bus,
        runtime: &Handle,
    ) -> Result<Self, InputError> {
        let handle = Some(BusHandle { bus: bus.clone(), runtime: runtime.clone() });
        let policy = OffloadPolicy::new(settings.mode);
        Ok(Self { settings, handle, policy, ..Self::local(ground)? })
    }

    /// One that always steps on its caller's thread, and needs no bus.
    pub fn local(ground: Arc<StaticGeometry>) -> Result<Self, InputError> {
        Ok(Self {
            settings: PhysicsSettings { mode: PhysicsMode::Local, ..PhysicsSettings::default() },
            handle: None,
            mirror: SceneMirror::new(ground)?,
            backend: None,
            policy: OffloadPolicy::new(PhysicsMode::Local),
            discovery: ServiceDiscovery::default(),
            created: Instant::now(),
            last_step: None,
            skipped_ticks: 0,
        })
    }

    pub(crate) fn body_count(&self) -> usize {
        self.mirror.body_count()
    }

    /// Applies `changes`, but for `open` and `close`, and steps once. It blocks, so it must not
    /// run on one of the runtime's workers.
    pub fn step(&mut self, changes: PhysicsChanges) -> StepOutcome {
        let started = Instant::now();
        let mut outcome = StepOutcome::default();
        let input = self.mirror.apply(changes, &mut outcome.refusals);
        if self.mirror.is_quiet && input.is_empty() && self.skipped_ticks < QUIET_TICKS {
            self.skipped_ticks += 1;
            return outcome;
        }
        self.skipped_ticks = 0;

        let now = started - self.created;
        let service = self.find_service();
        let was_at_edge =
            self.backend.as_ref().map(|backend| matches!(backend, SceneBackend::Edge(_)));
        let wants_edge = self.policy.wants_edge(now, service.map(|service| service.round_trip));
        let remote = if wants_edge { self.step_at_edge(&input, service) } else { None };
        let remote = remote.transpose().unwrap_or_else(|failure| {
            outcome.fallback = Some(failure.to_string());
            self.policy.failed(self.created.elapsed());
            self.discovery = ServiceDiscovery::default();
            None
        });
        let (report, mut cost) = remote.unwrap_or_else(|| self.step_locally(&input));
        outcome.stepped = self.mirror.record(report);

        cost.total = started.elapsed();
        self.policy.note_backend(cost.is_at_edge, now);
        if was_at_edge == Some(cost.is_at_edge) && outcome.fallback.is_none() {
            self.policy.record(cost.total, cost.simulation);
        }
        self.last_step = Some(cost.simulation);
        StepOutcome { cost: Some(cost), ..outcome }
    }

    fn find_service(&mut self) -> Option<EdgeService> {
        let PhysicsSettings { mode, timeout, .. } = self.settings;
        if mode == PhysicsMode::Local || matches!(self.backend, Some(SceneBackend::Edge(_))) {
            return None;
        }
        // A scene that is meant for the service is not first built here for nothing.
        let waits = mode == PhysicsMode::Edge && self.last_step.is_none();
        self.discovery.poll(self.handle.as_ref()?, timeout, waits)
    }

    /// A local scene is kept until the service has made its first step.
    fn step_at_edge(
        &mut self,
        input: &StepInput,
        service: Option<EdgeService>,
    ) -> Option<Result<(StepReport, StepCost), EdgeError>> {
        let PhysicsSettings { compression, timeout, .. } = self.settings;
        let longest = timeout * MAX_TIMEOUT_FACTOR;
        if let Some(SceneBackend::Edge(context)) = &self.backend {
            let deadline = timeout + self.last_step.unwrap_or_default() * 3;
            return Some(context.step(input, compression, deadline.min(longest)));
        }
        let context = EdgeContext::new(self.handle.clone()?, service?.engine);
        let opened = context.step(&self.mirror.rebuild_input(&input.pushes), compression, longest);
        if opened.is_ok() {
            self.backend = Some(SceneBackend::Edge(context));
            self.discovery = ServiceDiscovery::default();
        }
        Some(opened)
    }

    fn step_locally(&mut self, input: &StepInput) -> (StepReport, StepCost) {
        let started = Instant::now();
        let mirror = &self.mirror;
        let backend = self.backend.take();
        // A fault in the solver costs one step: the next builds the scene again from the mirror.
        let stepped = catch_unwind(AssertUnwindSafe(move || match backend {
            Some(SceneBackend::Local(mut scene)) => (scene.step(input), scene),
            Some(SceneBackend::Edge(_)) | None => {
                let mut scene = Box::new(Scene::new(mirror.ground.clone()));
                (scene.step(&mirror.rebuild_input(&input.pushes)), scene)
            }
        }));
        let cost = StepCost { simulation: started.elapsed(), ..StepCost::default() };
        let Ok((report, scene)) = stepped else { return (StepReport::default(), cost) };
        self.backend = Some(SceneBackend::Local(scene));
        (report, cost)
    }
}
