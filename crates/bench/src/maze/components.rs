//! Where a frame's time goes, by the clock and by the processor.

use std::time::{Duration, Instant};

use calibration::MazePhase;
use protocol::cost::{CpuPart, GpuPass, TickPart};
use renderer::DrawTimes;
use simulation::Phase;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Component {
    Scripts,
    /// The ghosts, and the rest of the game's rules.
    Ai,
    Physics,
    /// Sessions, and the state on its way to the view.
    Replication,
    Scene,
    Animation,
    /// Culling, recording commands and, on a software device, sifting triangles.
    Commands,
    Shadows,
    World,
    Effects,
    ReadBack,
    Audio,
    Encoding,
}

impl Component {
    pub(super) const NAMES: [&str; 13] = [
        "scripts",
        "ai",
        "physics",
        "replication",
        "scene",
        "animation",
        "render_commands",
        "render_shadows",
        "render_world",
        "render_effects",
        "render_read_back",
        "audio",
        "encoding",
    ];

    /// By [`GpuPass`].
    const PASSES: [Self; GpuPass::COUNT] =
        [Self::Shadows, Self::World, Self::Effects, Self::ReadBack];
}

impl From<MazePhase> for Component {
    fn from(phase: MazePhase) -> Self {
        match phase {
            MazePhase::Scripts => Self::Scripts,
            MazePhase::Simulation(Phase::Tick(TickPart::Think)) => Self::Ai,
            MazePhase::Simulation(Phase::Tick(TickPart::Walk) | Phase::Physics) => Self::Physics,
            MazePhase::Simulation(Phase::Tick(_) | Phase::Network) => Self::Replication,
            MazePhase::Pipeline(part) => part.into(),
        }
    }
}

impl From<CpuPart> for Component {
    fn from(part: CpuPart) -> Self {
        match part {
            CpuPart::Replica | CpuPart::Sending => Self::Replication,
            CpuPart::Animation => Self::Animation,
            CpuPart::Scene => Self::Scene,
            CpuPart::Drawing => Self::Commands,
            CpuPart::Driver => Self::World,
            CpuPart::Conversion | CpuPart::Encoding => Self::Encoding,
            CpuPart::Audio => Self::Audio,
        }
    }
}

/// One frame's milliseconds for each [`Component`].
pub(super) struct Laps {
    pub(super) wall_ms: [f64; Component::NAMES.len()],
    /// Of all the process's threads, and so of the driver's too.
    cpu_ms: [f64; Component::NAMES.len()],
    last: (Instant, Duration),
}

fn ms(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

impl Laps {
    pub(super) fn start() -> Self {
        let last = (Instant::now(), telemetry::cpu_time());
        Self { wall_ms: Default::default(), cpu_ms: Default::default(), last }
    }

    pub(super) fn finish(&mut self, component: impl Into<Component>) {
        let (wall, cpu) =
            std::mem::replace(&mut self.last, (Instant::now(), telemetry::cpu_time()));
        let index = component.into() as usize;
        self.wall_ms[index] += ms(self.last.0 - wall);
        self.cpu_ms[index] += ms(self.last.1 - cpu);
    }

    /// Takes animation out of drawing, and shares the time spent on the device among its passes as
    /// its own timestamps do. Without those, it all stays with the world's pass.
    pub(super) fn refine(&mut self, times: DrawTimes, gpu_ms: Option<[f32; GpuPass::COUNT]>) {
        let animation = ms(times.animation);
        let submit = ms(times.submission);
        self.wall_ms[Component::Commands as usize] -= animation + submit;
        self.wall_ms[Component::Animation as usize] += animation;
        self.wall_ms[Component::World as usize] += submit;
        let device = self.wall_ms[Component::World as usize];
        let timed = gpu_ms
            .map(|passes| (passes, passes.iter().sum::<f32>()))
            .filter(|(_, total)| *total > 0.0);
        if let Some((passes, total)) = timed {
            for (component, pass) in Component::PASSES.into_iter().zip(passes) {
                self.wall_ms[component as usize] = device * f64::from(pass / total);
            }
        }
    }

    pub(super) fn cpu_ms_without(&self, components: &[Component]) -> f64 {
        let left_out = components.iter().map(|component| self.cpu_ms[*component as usize]);
        self.cpu_ms.iter().sum::<f64>() - left_out.sum::<f64>()
    }
}
