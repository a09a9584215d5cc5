//! The same scene stepped in this process and in another, step for step.

mod arena;
mod chart;
mod record;
mod rig;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use physics::{InputError, PhysicsMode, PhysicsSettings, Stepper};
use protocol::{
    calls::physics::Compression,
    physics::{PhysicsChanges, StepResult},
};

use self::record::StepRecord;
pub use self::{
    arena::BodyShape,
    chart::physics_chart,
    record::{EdgeMeans, LocalMeans, PhysicsCase, PhysicsResult, physics_csv},
    rig::PhysicsRig,
};
use crate::figures::rounded;

/// A slow step is a result here, and no reason to give the service up.
const STEP_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error)]
pub enum PhysicsError {
    #[error("the scene was refused: {0}")]
    Refused(#[from] InputError),
    #[error("the physics service failed: {0}")]
    Service(String),
}

struct TimedStepper<'a> {
    rig: &'a PhysicsRig,
    host_share: f64,
    stepper: Stepper,
    is_at_edge: bool,
    frames: Vec<StepRecord>,
    has_diverged: bool,
}

impl TimedStepper<'_> {
    fn step(&mut self, changes: PhysicsChanges) -> Result<StepResult, PhysicsError> {
        let started = Instant::now();
        let cpu_before = self.rig.host_cpu_time();
        let mut outcome = self.stepper.step(changes);
        let host_cpu = self.rig.host_cpu_time().saturating_sub(cpu_before);
        // The host's work and its waiting never overlap, so this is what a slower core would add.
        std::thread::sleep(host_cpu.mul_f64(1.0 / self.host_share - 1.0));
        let time = started.elapsed();

        if let Some(refusal) = outcome.refusals.pop() {
            return Err(refusal.into());
        }
        if outcome.cost.is_some_and(|cost| cost.is_at_edge != self.is_at_edge) {
            let why = outcome.fallback.unwrap_or("it has left the bus".into());
            return Err(PhysicsError::Service(why));
        }
        let cost = outcome.cost.unwrap_or_default();
        let moved = outcome.stepped.moved.len();
        self.frames.push(StepRecord { time, host_cpu, cost, moved });
        Ok(outcome.stepped)
    }
}

/// One result for each of `compressions`.
///
/// The local solver and the service take turns at each step, so that a change in the machine's speed
/// touches all alike. It blocks, so it must not run on one of the runtime's workers.
pub fn physics(
    rig: &PhysicsRig,
    case: PhysicsCase,
    compressions: &[Compression],
) -> Result<Vec<PhysicsResult>, PhysicsError> {
    let (ground, add) = arena::arena(case.bodies, case.shape, case.ccd);
    let ground = Arc::new(ground);
    let open = |mode: PhysicsMode, compression| {
        let settings = PhysicsSettings { mode, compression, timeout: STEP_TIMEOUT };
        Stepper::new(ground.clone(), settings, &rig.bus, &rig.runtime).map(|stepper| TimedStepper {
            rig,
            host_share: case.host_share,
            stepper,
            is_at_edge: mode == PhysicsMode::Edge,
            frames: Vec::new(),
            has_diverged: false,
        })
    };
    let mut local = open(PhysicsMode::Local, Compression::None)?;
    let edges = compressions.iter().map(|compression| open(PhysicsMode::Edge, *compression));
    let mut edges = edges.collect::<Result<Vec<_>, _>>()?;

    let mut changes = PhysicsChanges { add, ..PhysicsChanges::default() };
    for _ in 0..=case.steps {
        let expected = local.step(changes.clone())?;
        for edge in &mut edges {
            let stepped = edge.step(changes.clone())?;
            edge.has_diverged |= stepped != expected;
        }
        changes = PhysicsChanges::default();
    }

    let local_frames: Arc<[StepRecord]> = local.frames.into();
    let result = |(timed, compression): (TimedStepper, &Compression)| {
        // The first step builds the scene.
        let local = LocalMeans::of(&local_frames[1..]);
        let edge = EdgeMeans::of(&timed.frames[1..]);
        let share_of = |part: f64, whole: f64| part / whole.max(0.001);
        let cpu_kept = share_of(edge.host_cpu_ms, local.host_cpu_ms);
        PhysicsResult {
            case,
            compression: *compression,
            link_mbps: rig.link_mbps,
            speed_cap: arena::TOP_SPEED,
            step_ratio: rounded(share_of(edge.step_ms, local.step_ms)),
            host_cpu_freed_percent: rounded(100.0 - 100.0 * cpu_kept),
            local,
            edge,
            same_trajectories: !timed.has_diverged,
            frames: [local_frames.clone(), timed.frames.into()],
        }
    };
    Ok(edges.into_iter().zip(compressions).map(result).collect())
}
