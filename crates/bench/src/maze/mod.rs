//! The maze as a benchmark, after "The Pacman Benchmark" by Antonín Šmíd.
//!
//! A frame is a tick of every maze and one picture of them all. Its parts run one after another, so
//! that their times add up.

mod chart;
mod components;

use std::{sync::Arc, time::Instant};

use calibration::{MazeStream, Mazes};
use codec::VideoDecoder;
use content::Pack;
use frametime::{QualitySetting, Statistics, Variability};
use protocol::{Size, video::Quality};
use render_node::{EncoderPool, Pipeline, PipelineError};
use renderer::{Gpu, Renderer, Techniques};
use serde::Serialize;
use serde_json::{Map, Value};
use strum::VariantNames;

use self::components::{ComponentTimes, FrameComponent};
use crate::figures::{milliseconds, rounded};

pub use self::chart::maze_chart;

type Result<T> = std::result::Result<T, PipelineError>;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct MazeCase {
    pub mazes: usize,
    pub quality: Quality,
    pub size: Size,
    pub frames: usize,
    #[serde(skip)]
    pub compares_architectures: bool,
}

#[derive(Debug, Serialize)]
pub struct MazeResult {
    #[serde(flatten)]
    pub case: MazeCase,
    pub frame_ms: FrameTimeSummary,
    /// Each one's mean milliseconds a frame, by the clock.
    pub components: Map<String, Value>,
    /// Against the case before, if that had the same quality and fewer mazes.
    pub ms_per_added_maze: Option<f64>,
    /// Whether p90 is under 33 ms, or at `low` under 16.
    pub playable: bool,
    pub variability: Variability,
    /// Maze frames a second: the mazes over the mean frame.
    pub score: u32,
    /// The points that the first maze's script had at the end, and a digest of the whole world.
    pub points: u32,
    pub state_hash: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub architectures: Option<Architectures>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct FrameTimeSummary {
    pub mean: f64,
    pub p10: f64,
    pub p50: f64,
    pub p90: f64,
    pub p99: f64,
}

/// The processor time of a frame on the player's side, after section 6 of "Performance Analysis of
/// Game Engines on Mobile and Fixed Devices" by Messaoudi, Ksentini, Simon and Bertin.
#[derive(Debug, Serialize)]
pub struct Architectures {
    /// Everything runs there.
    pub local_cpu_ms: FrameTimeSummary,
    /// Physics and AI run elsewhere.
    pub offloaded_cpu_ms: FrameTimeSummary,
    /// It only decodes video.
    pub streamed_cpu_ms: FrameTimeSummary,
}

fn statistics(ms: impl Iterator<Item = f64>) -> Statistics {
    Statistics::of(&ms.collect::<Vec<_>>()).expect("a case has frames")
}

impl From<Statistics> for FrameTimeSummary {
    fn from(all: Statistics) -> Self {
        let [mean, p10, p50, p90, p99] =
            [all.mean_ms, all.p10_ms, all.p50_ms, all.p90_ms, all.p99_ms].map(rounded);
        Self { mean, p10, p50, p90, p99 }
    }
}

struct MazeFrame {
    ms: f64,
    times: ComponentTimes,
    decode_ms: f64,
}

/// Runs each case in turn.
pub fn maze(gpu: &Gpu, encoders: &Arc<EncoderPool>, cases: &[MazeCase]) -> Result<Vec<MazeResult>> {
    let pack = &Arc::new(Pack::bundled());
    let renderer = Renderer::new(gpu, pack, Techniques::best_for(gpu));
    let mut pipeline = Pipeline { renderer, encoders: encoders.clone() };
    let mut results = Vec::<MazeResult>::new();
    for case in cases {
        let mut result = run(&mut pipeline, pack, *case)?;
        let is_smaller =
            |last: &&MazeResult| last.case.quality == case.quality && last.case.mazes < case.mazes;
        result.ms_per_added_maze = results.last().filter(is_smaller).map(|last| {
            let added = (case.mazes - last.case.mazes) as f64;
            rounded((result.frame_ms.mean - last.frame_ms.mean) / added)
        });
        results.push(result);
    }
    Ok(results)
}

/// The geometric mean of the cases' scores, so that each counts alike.
pub fn maze_score(results: &[MazeResult]) -> u32 {
    let logs = results.iter().map(|result| f64::from(result.score.max(1)).ln());
    (logs.sum::<f64>() / results.len() as f64).exp().round() as u32
}

fn run(pipeline: &mut Pipeline, pack: &Arc<Pack>, case: MazeCase) -> Result<MazeResult> {
    let Pipeline { renderer, encoders } = pipeline;
    let mut stream = MazeStream::new(pack, encoders, case.mazes, case.quality, case.size);
    let codec = encoders.best().config.kind.codec();
    let mut decoder = case.compares_architectures.then(|| VideoDecoder::open(codec)).transpose()?;
    let mut frames = Vec::new();
    for _ in 0..MazeStream::WARM_UP_FRAMES + case.frames {
        let began = Instant::now();
        let mut times = ComponentTimes::start();
        let frame = stream.next_frame(renderer, &mut |phase| times.finish(phase))?;
        let ms = milliseconds(began.elapsed());
        times.refine(frame.drawn.times, frame.cost.gpu_ms);

        let decoding = telemetry::cpu_time();
        if let Some((decoder, video)) = decoder.as_mut().zip(frame.video) {
            decoder.decode(&video.encoded.bytes)?;
        }
        let decode_ms = milliseconds(telemetry::cpu_time() - decoding);
        frames.push(MazeFrame { ms, times, decode_ms });
    }
    Ok(summarise(case, &frames[MazeStream::WARM_UP_FRAMES..], &mut stream.mazes))
}

fn summarise(case: MazeCase, frames: &[MazeFrame], mazes: &mut Mazes) -> MazeResult {
    use FrameComponent::{Ai, Encoding, Physics};
    let all = statistics(frames.iter().map(|frame| frame.ms));
    let component = |(index, name): (usize, &&str)| {
        let total: f64 = frames.iter().map(|frame| frame.times.wall_ms[index]).sum();
        ((*name).to_owned(), rounded(total / frames.len() as f64).into())
    };
    let without = |left_out: &[FrameComponent]| {
        statistics(frames.iter().map(|frame| frame.times.cpu_ms_without(left_out))).into()
    };
    let setting =
        if case.quality == Quality::Low { QualitySetting::Fast } else { QualitySetting::Good };
    MazeResult {
        case,
        components: FrameComponent::VARIANTS.iter().enumerate().map(component).collect(),
        ms_per_added_maze: None,
        playable: all.is_playable(setting),
        variability: all.variability(),
        score: (case.mazes as f64 * 1000.0 / all.mean_ms).round() as u32,
        points: mazes.states()[0].score,
        state_hash: format!("{:016x}", mazes.simulation.realm.state_hash()),
        architectures: case.compares_architectures.then(|| Architectures {
            local_cpu_ms: without(&[Encoding]),
            offloaded_cpu_ms: without(&[Encoding, Physics, Ai]),
            streamed_cpu_ms: statistics(frames.iter().map(|frame| frame.decode_ms)).into(),
        }),
        frame_ms: all.into(),
    }
}
