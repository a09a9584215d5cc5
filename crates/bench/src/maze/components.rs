//! Where a frame's time goes, by the clock and by the processor.

use std::time::{Duration, Instant};

use calibration::MazePhase;
use protocol::cost::{CpuPart, GpuPass, TickPart};
use renderer::DrawTimes;
use simulation::StepPhase;
use strum::VariantNames;

use crate::figures::milliseconds;

#[derive(Clone, Copy, PartialEq, Eq, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub(super) enum FrameComponent {
    Scripts,
    /// The ghosts, and the rest of the game's rules.
    Ai,
    Physics,
    /// Sessions, and the state on its way to the view.
    Replication,
    Scene,
    Animation,
    /// Frustum culling, recording commands and, on a software device, triangle culling.
    RenderCommands,
    RenderShadows,
    RenderWorld,
    RenderEffects,
    RenderReadBack,
    Audio,
    Encoding,
}

impl FrameComponent {
    /// By [`GpuPass`].
    const PASSES: [Self; GpuPass::COUNT] =
        [Self::RenderShadows, Self::RenderWorld, Self::RenderEffects, Self::RenderReadBack];

    fn of(phase: MazePhase) -> Self {
        match phase {
            MazePhase::Scripts => Self::Scripts,
            MazePhase::Simulation(phase) => match phase {
                StepPhase::Tick(TickPart::Think) => Self::Ai,
                StepPhase::Tick(TickPart::Walk) | StepPhase::Physics => Self::Physics,
                StepPhase::Tick(_) | StepPhase::Network => Self::Replication,
            },
            MazePhase::Pipeline(part) => match part {
                CpuPart::Replica | CpuPart::Sending => Self::Replication,
                CpuPart::Animation => Self::Animation,
                CpuPart::Scene => Self::Scene,
                CpuPart::Drawing => Self::RenderCommands,
                CpuPart::Driver => Self::RenderWorld,
                CpuPart::Conversion | CpuPart::Encoding => Self::Encoding,
                CpuPart::Audio => Self::Audio,
            },
        }
    }
}

/// One frame's milliseconds for each [`FrameComponent`].
pub(super) struct ComponentTimes {
    pub(super) wall_ms: [f64; FrameComponent::VARIANTS.len()],
    /// Of all the process's threads, and so of the driver's too.
    cpu_ms: [f64; FrameComponent::VARIANTS.len()],
    lap_began: Instant,
    cpu_at_lap: Duration,
}

impl ComponentTimes {
    pub(super) fn start() -> Self {
        Self {
            wall_ms: Default::default(),
            cpu_ms: Default::default(),
            lap_began: Instant::now(),
            cpu_at_lap: telemetry::cpu_time(),
        }
    }

    pub(super) fn finish(&mut self, phase: MazePhase) {
        let began = std::mem::replace(&mut self.lap_began, Instant::now());
        let cpu_before = std::mem::replace(&mut self.cpu_at_lap, telemetry::cpu_time());
        let index = FrameComponent::of(phase) as usize;
        self.wall_ms[index] += milliseconds(self.lap_began - began);
        self.cpu_ms[index] += milliseconds(self.cpu_at_lap - cpu_before);
    }

    /// Takes animation out of drawing, and shares the time spent on the device among its passes as
    /// its own timestamps do. Without those, it all stays with the world's pass.
    pub(super) fn refine(&mut self, times: DrawTimes, gpu_ms: Option<[f32; GpuPass::COUNT]>) {
        let animation = milliseconds(times.animation);
        let submit = milliseconds(times.submission);
        self.wall_ms[FrameComponent::RenderCommands as usize] -= animation + submit;
        self.wall_ms[FrameComponent::Animation as usize] += animation;
        self.wall_ms[FrameComponent::RenderWorld as usize] += submit;
        let device = self.wall_ms[FrameComponent::RenderWorld as usize];
        let passes = gpu_ms.unwrap_or_default();
        let total: f32 = passes.iter().sum();
        if total > 0.0 {
            for (component, pass) in FrameComponent::PASSES.into_iter().zip(passes) {
                self.wall_ms[component as usize] = device * f64::from(pass / total);
            }
        }
    }

    pub(super) fn cpu_ms_without(&self, components: &[FrameComponent]) -> f64 {
        let left_out = components.iter().map(|component| self.cpu_ms[*component as usize]);
        self.cpu_ms.iter().sum::<f64>() - left_out.sum::<f64>()
    }
}
