//! What a frame or a tick cost, part by part.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::video::{FRAMES_PER_SECOND, Quality};

/// The length of a slot: the unit in which costs are summed and compared, whatever a view's own rate.
pub const FRAME_INTERVAL: Duration = Duration::from_nanos(1_000_000_000 / FRAMES_PER_SECOND as u64);

/// Metres from a player within which characters count as their crowd.
pub const CROWD_METRES: f32 = 25.0;

/// An enum whose values index an array of times, and name its columns and metrics.
macro_rules! parts {
    ($(#[$doc:meta])* $parts:ident { $($(#[$part_doc:meta])* $part:ident = $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $parts { $($(#[$part_doc])* $part,)* }

        impl $parts {
            pub const COUNT: usize = [$($name),*].len();
            pub const NAMES: [&str; Self::COUNT] = [$($name),*];
        }
    };
}

parts! {
    /// Where a frame's CPU time goes.
    CpuPart {
        /// The view's share of replicating the world.
        Replica = "replica",
        Animation = "animation",
        Scene = "scene",
        /// Culling, and recording the device's commands.
        Drawing = "drawing",
        /// The view's share of the driver's threads, which on a software device do the rasterising.
        Driver = "driver",
        Conversion = "conversion",
        Encoding = "encoding",
        Audio = "audio",
        Sending = "sending",
    }
}

parts! {
    /// Where a frame's time on the graphics device goes.
    GpuPass {
        Shadows = "shadows",
        World = "world",
        /// Occlusion, motion blur and anti-aliasing.
        Effects = "effects",
        /// To YUV, and into the buffer that the encoder reads.
        Conversion = "conversion",
    }
}

parts! {
    /// Where a tick's time goes.
    TickPart {
        /// Entering, leaving, HUDs and saves.
        Sessions = "sessions",
        Intake = "intake",
        Think = "think",
        Paths = "paths",
        Walk = "walk",
        Index = "index",
        Fight = "fight",
        Publish = "publish",
    }
}

pub fn milliseconds(duration: Duration) -> f32 {
    duration.as_secs_f32() * 1000.0
}

/// The frames that one view began in one slot: one, or at a higher rate several together.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct FrameCost {
    /// Frame intervals since 1970. Frames with the same slot competed for their machine.
    pub slot: u64,
    /// From when it was due until it was encoded.
    pub frame_ms: f32,
    pub cpu_ms: [f32; CpuPart::COUNT],
    /// `None` on a device without timestamp queries.
    pub gpu_ms: Option<[f32; GpuPass::COUNT]>,
    /// Whether `gpu_ms` is this frame's own. If not, it is the last that was measured.
    pub is_timed: bool,
    /// The time that a hardware encoder took. A software one's is in `cpu_ms`.
    pub hardware_encoder_ms: Option<f32>,
    pub bytes: u32,
    /// The view's render targets and its encoder's frames.
    pub memory_bytes: u32,
    /// The part of `memory_bytes` that is the encoder's, and so is wherever that runs.
    pub encoder_memory_bytes: u32,
    pub size: [u32; 2],
    pub quality: Quality,
    pub crowd: u16,
    /// That of its view's [`crate::video::VideoMode`].
    pub fps: u32,
    /// The number of frames that it covers.
    pub pictures: u8,
}

impl FrameCost {
    /// A frame that has cost nothing yet.
    pub fn new(slot: u64, size: [u32; 2], quality: Quality) -> Self {
        Self { slot, size, quality, fps: FRAMES_PER_SECOND, pictures: 1, ..Self::default() }
    }

    /// The last of some frames of one mode, with the mean of their times and their crowds.
    pub fn mean_of(frames: &[Self]) -> Option<Self> {
        let mean =
            |of: &dyn Fn(&Self) -> f32| frames.iter().map(of).sum::<f32>() / frames.len() as f32;
        let last = *frames.last()?;
        let pass_ms = |pass| mean(&|frame| frame.gpu_ms.map_or(0.0, |passes| passes[pass]));
        Some(Self {
            frame_ms: mean(&|frame| frame.frame_ms),
            cpu_ms: std::array::from_fn(|part| mean(&|frame| frame.cpu_ms[part])),
            gpu_ms: last.gpu_ms.map(|_| std::array::from_fn(pass_ms)),
            hardware_encoder_ms: (last.hardware_encoder_ms)
                .map(|_| mean(&|frame| frame.hardware_encoder_ms.unwrap_or(0.0))),
            crowd: mean(&|frame| frame.crowd.into()) as u16,
            ..last
        })
    }

    /// Together with the `later` frame of the same slot. The slower says whether both were late.
    pub fn joined(self, later: Self) -> Self {
        fn sum<const N: usize>(one: [f32; N], other: [f32; N]) -> [f32; N] {
            std::array::from_fn(|index| one[index] + other[index])
        }
        let encoder_ms = self.hardware_encoder_ms.zip(later.hardware_encoder_ms);
        Self {
            frame_ms: self.frame_ms.max(later.frame_ms),
            cpu_ms: sum(self.cpu_ms, later.cpu_ms),
            gpu_ms: self.gpu_ms.zip(later.gpu_ms).map(|(one, other)| sum(one, other)),
            hardware_encoder_ms: encoder_ms.map(|(one, other)| one + other),
            bytes: self.bytes + later.bytes,
            pictures: self.pictures + later.pictures,
            ..later
        }
    }

    pub fn charge(&mut self, part: CpuPart, time: Duration) {
        self.cpu_ms[part as usize] += milliseconds(time);
    }

    pub fn total_cpu_ms(&self) -> f32 {
        self.cpu_ms.iter().sum()
    }

    pub fn total_gpu_ms(&self) -> Option<f32> {
        self.gpu_ms.map(|passes| passes.iter().sum())
    }

    /// The slots that it has to itself: more than one if its view draws less often than once in each.
    pub fn slots(&self) -> f32 {
        (FRAMES_PER_SECOND as f32 / self.fps.max(1) as f32).max(1.0)
    }

    /// Whether it took longer than its slots. A faster view has several frames under way at once,
    /// and leaves one out when it cannot keep up.
    pub fn is_late(&self) -> bool {
        self.frame_ms > milliseconds(FRAME_INTERVAL) * self.slots()
    }

    pub fn late_pictures(&self) -> u8 {
        if self.is_late() { self.pictures } else { 0 }
    }
}

/// What a device was measured to do before it had players.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Calibration {
    /// In the scoring benchmark, if that was run.
    pub score: Option<u32>,
    /// A usual frame of each mode that was tried.
    pub frames: Vec<FrameCost>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct TickCost {
    /// When it began, in milliseconds since 1970.
    pub time_ms: u64,
    pub tick_ms: f32,
    pub parts_ms: [f32; TickPart::COUNT],
}
