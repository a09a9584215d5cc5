//! The processor time of a view's frame, from the replica to the encoded bytes.

use std::{sync::Arc, time::Duration};

use calibration::Battle;
use codec::{EncoderKind, Frame, GpuFrameAllocator, YuvFrame, psnr_db};
use protocol::{
    Size,
    cost::{CpuPart, FRAME_INTERVAL, milliseconds},
    video::{FramePath, Quality},
};
use render_node::{
    EncoderPool, HeadlessFrame, HeadlessStream, HeadlessView, Pipeline, PipelineError,
    WorkingEncoder, cuda_frames,
};
use renderer::{Gpu, GraphicsApi, Renderer, Techniques};
use serde::Serialize;

use self::RenderVariant::{Baseline, Ours, ReadBack, Separate, Untimed};
use crate::figures::rounded;

type Result<T> = std::result::Result<T, PipelineError>;

/// Frames before timing starts, in which shaders compile and the first ground is built.
const WARM_UP_FRAMES: usize = 15;

/// Those in a siege, unless a number is given.
const SIEGE_CHARACTERS: usize = 2000;

/// The views that are also drawn by a renderer each, which takes over 100 MB. What one of those costs
/// does not depend on how many others there are.
const MOST_SEPARATE_VIEWS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RenderScenario {
    Battle,
    Siege,
}

#[derive(Clone, Debug, Serialize)]
pub struct RenderCase {
    pub scenario: RenderScenario,
    pub views: usize,
    pub size: Size,
    pub quality: Quality,
    pub frames: usize,
    /// The views' own included. `None` gives the scenario its usual number.
    #[serde(skip)]
    pub characters: Option<usize>,
    #[serde(skip)]
    pub baseline: bool,
    /// `null` is [`Gpu::null`].
    #[serde(skip)]
    pub adapter: Option<String>,
    /// Without one, a frame goes as far as an encoder's input.
    #[serde(skip)]
    pub encoder: Option<EncoderKind>,
}

/// Whatever compares with the baseline is `None` without one.
#[derive(Debug, Serialize)]
pub struct RenderResult {
    #[serde(flatten)]
    pub case: RenderCase,
    pub adapter: String,
    pub api: GraphicsApi,
    pub encoder: &'static str,
    pub frame_path: FramePath,
    pub read_back_bytes_per_frame: usize,
    /// Means over views: those within the frustum, and those of them that are drawn.
    pub characters_in_view: f64,
    pub characters_drawn: f64,
    pub cpu_ms_per_frame: f64,
    /// Of that, the cameras that move and those that stand, and the encoder alone.
    pub moving_cpu_ms_per_frame: f64,
    pub standing_cpu_ms_per_frame: Option<f64>,
    pub encode_cpu_ms_per_frame: f64,
    /// What the same would cost with a read-back, if it has none.
    pub read_back_cpu_ms_per_frame: Option<f64>,
    pub baseline_cpu_ms_per_frame: Option<f64>,
    pub gain: Option<f64>,
    /// A frame's time with a renderer for each view, over that with one for all. On a GPU that time
    /// is the greater of the device's and the processor's.
    pub sharing_gain: Option<f64>,
    /// The share that timing each pass on the device adds to a frame.
    pub timing_overhead: Option<f64>,
    /// The device's mean time for a frame, where it can tell.
    pub gpu_ms_per_frame: Option<f64>,
    /// Of the processor's time, that on the one thread that draws for all views.
    pub render_thread_ms_per_frame: f64,
    /// On a GPU: a frame's interval over the greater of those two.
    pub views_per_device: Option<f64>,
    /// Of our pictures' luma against the baseline's: over all frames, and in the worst.
    pub psnr_db: Option<f64>,
    pub worst_psnr_db: Option<f64>,
}

/// Where a variant's frames go.
enum FrameSink {
    Encoder(Arc<EncoderPool>),
    /// Into memory that CUDA has, or else into a frame of FFmpeg's.
    Nowhere(Option<GpuFrameAllocator>),
}

impl FrameSink {
    fn frame_path(&self) -> FramePath {
        match self {
            Self::Encoder(pool) => pool.best().frame_path(),
            Self::Nowhere(Some(_)) => FramePath::Gpu,
            Self::Nowhere(None) => FramePath::Cpu,
        }
    }

    fn reading_back(&self) -> Self {
        let Self::Encoder(pool) = self else { return Self::Nowhere(None) };
        Self::Encoder(EncoderPool::new(vec![WorkingEncoder::from(pool.best().config.clone())]))
    }

    fn stream(&self) -> HeadlessStream {
        match self {
            Self::Encoder(pool) => HeadlessStream::new(pool, pool.best().config.kind.codec()),
            Self::Nowhere(allocator) => HeadlessStream::without_encoder(allocator.clone()),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum RenderVariant {
    Ours,
    ReadBack,
    Baseline,
    /// Ours, with a renderer for each view.
    Separate,
    Untimed,
}

/// One way of drawing every view.
struct VariantRun {
    variant: RenderVariant,
    frame_path: FramePath,
    /// One for all the views, or one for each.
    renderers: Vec<Renderer>,
    views: Vec<HeadlessView>,
    /// What stands for an encoder's input where there is no encoder.
    input: YuvFrame,
    /// Each view's last, if they are compared. They are copied after they have been timed.
    pictures: Vec<YuvFrame>,
    totals: RenderTotals,
}

/// Over the frames that were timed.
#[derive(Default)]
struct RenderTotals {
    /// For the moving views and for the standing ones.
    cpu_time: [Duration; 2],
    encode_ms: f64,
    render_thread_ms: f64,
    read_back_bytes: usize,
    characters_in_view: usize,
    characters_drawn: usize,
    gpu_ms: Vec<f64>,
}

impl VariantRun {
    /// Draws the moving views and then the standing ones, as many together as a node would.
    fn frame(&mut self, battle: &Battle) -> Result<()> {
        let together = if self.variant == Separate { 1 } else { self.renderers[0].batch_size() };
        for kind in [0, 1] {
            let numbers = Vec::from_iter((kind..self.views.len()).step_by(2));
            numbers.chunks(together).try_for_each(|batch| self.draw(battle, batch))?;
        }
        Ok(())
    }

    /// Counts every thread of the process, and so the driver's too.
    fn draw(&mut self, battle: &Battle, numbers: &[usize]) -> Result<()> {
        let first = numbers[0];
        let snapshot_share = battle.snapshot_time * numbers.len() as u32 / battle.views() as u32;
        let renderer = first % self.renderers.len();
        let views = self.views.iter_mut().enumerate().skip(first).step_by(2).take(numbers.len());
        let started = telemetry::cpu_time();
        let frames = battle.frames(views, &mut self.renderers[renderer])?;
        for frame in frames.iter().filter(|frame| frame.video.is_none()) {
            // An encoder would have had to make this copy of its own.
            if let pixels @ Frame::Cpu(..) = frame.drawn.pixels.frame() {
                self.input.load(pixels)?;
            }
        }
        let drawing = telemetry::cpu_time() - started;
        numbers
            .iter()
            .zip(&frames)
            .try_for_each(|(number, frame)| self.note(battle, *number, frame))?;
        let releasing = telemetry::cpu_time();
        drop(frames);
        self.totals.cpu_time[first % 2] +=
            drawing + snapshot_share + (telemetry::cpu_time() - releasing);
        Ok(())
    }

    fn note(&mut self, battle: &Battle, number: usize, frame: &HeadlessFrame) -> Result<()> {
        let totals = &mut self.totals;
        let pixels = &frame.drawn.pixels;
        let cpu_ms = |part: CpuPart| f64::from(frame.cost.cpu_ms[part as usize]);
        totals.encode_ms += cpu_ms(CpuPart::Encoding);
        totals.render_thread_ms += cpu_ms(CpuPart::Animation) + cpu_ms(CpuPart::Drawing);
        totals.read_back_bytes += pixels.read_back_bytes();
        totals.gpu_ms.extend(pixels.gpu_ms.map(|passes| f64::from(passes.iter().sum::<f32>())));
        if self.variant == Ours {
            let counts = battle.count(number, frame);
            totals.characters_in_view += counts.in_view;
            totals.characters_drawn += counts.drawn;
        }
        if let Some(picture) = self.pictures.get_mut(number) {
            picture.load(pixels.frame())?;
        }
        Ok(())
    }
}

/// Ours comes first, and then the baseline if there is one.
fn variants(case: &RenderCase, gpu: &Gpu, battle: &Battle) -> Result<Vec<VariantRun>> {
    // The path that a node would take on this device.
    let sink = &match case.encoder {
        None => FrameSink::Nowhere(cuda_frames(gpu).ok()),
        Some(kind) if kind.is_hardware() => {
            FrameSink::Encoder(Pipeline::with_encoder(gpu, &battle.pack, kind)?.encoders)
        }
        Some(kind) => FrameSink::Encoder(EncoderPool::software(kind)),
    };
    let run = |variant: RenderVariant, gpu: &Gpu, techniques, sink: &FrameSink| {
        let view = |number| battle.view(number, case.quality, case.size, sink.stream());
        let is_compared = case.baseline && matches!(variant, Ours | Baseline);
        let pictures = if is_compared { case.views } else { 0 };
        let views =
            case.views.min(if variant == Separate { MOST_SEPARATE_VIEWS } else { usize::MAX });
        let renderers = if variant == Separate { views } else { 1 };
        VariantRun {
            variant,
            frame_path: sink.frame_path(),
            renderers: (0..renderers)
                .map(|_| Renderer::new(gpu, &battle.pack, techniques))
                .collect(),
            views: (0..views).map(view).collect(),
            input: YuvFrame::new(case.size),
            pictures: (0..pictures).map(|_| YuvFrame::new(case.size)).collect(),
            totals: RenderTotals::default(),
        }
    };
    let avoids_gl = case.baseline && gpu.report().api == GraphicsApi::Gl;
    let plain = if avoids_gl { Gpu::open(None)? } else { gpu.clone() };
    let best = Techniques::best_for(gpu);
    let mut runs = vec![run(Ours, gpu, best, sink)];
    if case.baseline {
        runs.push(run(Baseline, &plain, Techniques::PLAIN, &sink.reading_back()));
        runs.push(run(Separate, gpu, best, sink));
        runs.push(run(Untimed, gpu, Techniques { timing: false, ..best }, sink));
    }
    if sink.frame_path() == FramePath::Gpu {
        runs.push(run(ReadBack, gpu, best, &sink.reading_back()));
    }
    Ok(runs)
}

/// The variants take turns at each frame, so that a change in the machine's speed touches all alike.
pub fn render(case: RenderCase) -> Result<RenderResult> {
    let gpu = match case.adapter.as_deref() {
        Some("null") => Gpu::null()?,
        wanted => Gpu::open(wanted)?,
    };
    let mut battle = match (case.scenario, case.characters) {
        (RenderScenario::Battle, Some(characters)) => Battle::among(characters, case.views),
        (RenderScenario::Battle, None) => Battle::new(case.views),
        (RenderScenario::Siege, characters) => {
            Battle::siege(characters.unwrap_or(SIEGE_CHARACTERS), case.views)
        }
    };
    let mut runs = variants(&case, &gpu, &battle)?;

    let has_pictures = case.baseline && gpu.report().api != GraphicsApi::Null;
    let mut errors = Vec::new();
    let mut order = Vec::from_iter(0..runs.len());
    let mut random = fastrand::Rng::with_seed(1);
    for frame in 0..WARM_UP_FRAMES + case.frames {
        if frame == WARM_UP_FRAMES {
            runs.iter_mut().for_each(|run| run.totals = RenderTotals::default());
        }
        battle.step();
        // Each finds the caches as the last one left them, so no order is kept.
        random.shuffle(&mut order);
        for turn in &order {
            runs[*turn].frame(&battle)?;
        }
        if has_pictures {
            let pairs = runs[0].pictures.iter().zip(&runs[1].pictures);
            errors.extend(pairs.map(|(ours, plain)| ours.mean_squared_error(plain)));
        }
    }
    Ok(summarise(case, &gpu, &runs, &errors))
}

fn summarise(case: RenderCase, gpu: &Gpu, runs: &[VariantRun], errors: &[f64]) -> RenderResult {
    let frames = case.views * case.frames;
    let ms =
        |time: Duration, views: usize| time.as_secs_f64() * 1000.0 / (views * case.frames) as f64;
    let cost = |variant| {
        let run = runs.iter().find(|run| run.variant == variant)?;
        Some(ms(run.totals.cpu_time.iter().sum(), run.views.len()))
    };
    let ratio = |one, other| Some(cost(one)? / cost(other)?);
    let mean = |values: &[f64]| {
        (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
    };
    let ours = &runs[0].totals;
    let draws = gpu.report().api != GraphicsApi::Null;
    let device_ms = |variant| {
        let run = runs.iter().find(|run| run.variant == variant)?;
        mean(&run.totals.gpu_ms).filter(|_| draws && !gpu.report().software)
    };
    let frame_ms = |variant| Some(cost(variant)?.max(device_ms(variant).unwrap_or(0.0)));
    let render_thread_ms = ours.render_thread_ms / frames as f64;
    RenderResult {
        adapter: gpu.report().name.clone(),
        api: gpu.report().api,
        encoder: case.encoder.map_or("none", EncoderKind::name),
        frame_path: runs[0].frame_path,
        read_back_bytes_per_frame: ours.read_back_bytes / frames,
        characters_in_view: rounded(ours.characters_in_view as f64 / frames as f64),
        characters_drawn: rounded(ours.characters_drawn as f64 / frames as f64),
        cpu_ms_per_frame: cost(Ours).map_or(0.0, rounded),
        moving_cpu_ms_per_frame: rounded(ms(ours.cpu_time[0], case.views.div_ceil(2))),
        standing_cpu_ms_per_frame: (case.views > 1)
            .then(|| rounded(ms(ours.cpu_time[1], case.views / 2))),
        encode_cpu_ms_per_frame: rounded(ours.encode_ms / frames as f64),
        read_back_cpu_ms_per_frame: cost(ReadBack).map(rounded),
        baseline_cpu_ms_per_frame: cost(Baseline).map(rounded),
        gain: ratio(Baseline, Ours).map(rounded),
        sharing_gain: frame_ms(Separate)
            .zip(frame_ms(Ours))
            .map(|(apart, shared)| rounded(apart / shared)),
        render_thread_ms_per_frame: rounded(render_thread_ms),
        views_per_device: device_ms(Ours)
            .map(|ms| rounded(f64::from(milliseconds(FRAME_INTERVAL)) / ms.max(render_thread_ms))),
        timing_overhead: ratio(Ours, Untimed).map(|ratio| rounded(ratio - 1.0)),
        gpu_ms_per_frame: mean(&ours.gpu_ms).filter(|_| draws).map(rounded),
        psnr_db: mean(errors).map(psnr_db).map(rounded),
        worst_psnr_db: errors.iter().copied().reduce(f64::max).map(psnr_db).map(rounded),
        case,
    }
}
