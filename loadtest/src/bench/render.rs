//! The processor time of a view's frame, from the replica to the encoded bytes.

use std::time::Duration;

use protocol::channel::Quality;
use render_node::{
    Api, Backend, Canvas, CodecError, EncoderSettings, Gpu, GpuError, Passes, Renderer, Size,
    Techniques, VideoEncoder, YuvFrame,
};
use serde::Serialize;

use super::{Battle, rounded};

/// Frames before timing starts, in which shaders compile and the first ground is built.
const WARM_UP_FRAMES: usize = 15;

#[derive(Clone, Debug, Serialize)]
pub struct RenderCase {
    pub views: usize,
    pub size: Size,
    pub quality: Quality,
    pub frames: usize,
    #[serde(skip)]
    pub baseline: bool,
    #[serde(skip)]
    pub adapter: Option<String>,
}

/// Whatever compares with the baseline is `None` without one.
#[derive(Debug, Serialize)]
pub struct RenderResult {
    #[serde(flatten)]
    pub case: RenderCase,
    pub adapter: String,
    pub api: Api,
    pub cpu_ms_per_frame: f64,
    /// Of that, the cameras that move and those that stand, and the encoder alone.
    pub moving_cpu_ms_per_frame: f64,
    pub standing_cpu_ms_per_frame: Option<f64>,
    pub encode_cpu_ms_per_frame: f64,
    pub baseline_cpu_ms_per_frame: Option<f64>,
    pub gain: Option<f64>,
    /// The gain of the baseline with nothing added but sharing between views.
    pub sharing_gain: Option<f64>,
    /// The share that timing each pass on the device adds to a frame.
    pub timing_overhead: Option<f64>,
    /// The device's mean time for a frame, where it can tell.
    pub gpu_ms_per_frame: Option<f64>,
    /// Of our pictures' luma against the baseline's: over all frames, and in the worst.
    pub psnr_db: Option<f64>,
    pub worst_psnr_db: Option<f64>,
}

/// One way of drawing every view.
struct Contestant {
    renderer: Renderer,
    views: Vec<(Canvas, VideoEncoder)>,
    /// For the moving views and for the standing ones.
    cpu_time: [Duration; 2],
    encode_time: Duration,
    /// Of each frame that was timed.
    gpu_ms: Vec<f32>,
}

impl Contestant {
    fn new(
        gpu: &Gpu,
        techniques: Techniques,
        battle: &Battle,
        case: &RenderCase,
    ) -> Result<Self, CodecError> {
        let renderer = Renderer::new(gpu, &battle.pack, techniques);
        let view = |_| {
            Ok((
                renderer.canvas(case.size, Passes::of(case.quality, false)),
                VideoEncoder::open(EncoderSettings::new(Backend::X264, case.size))?,
            ))
        };
        let views = (0..case.views).map(view).collect::<Result<_, CodecError>>()?;
        Ok(Self {
            renderer,
            views,
            cpu_time: [Duration::ZERO; 2],
            encode_time: Duration::ZERO,
            gpu_ms: Vec::new(),
        })
    }

    /// Counts every thread of the process, and so the driver's too.
    fn frame(&mut self, battle: &Battle, size: Size, is_timed: bool) -> Result<(), CodecError> {
        for (view, (canvas, encoder)) in self.views.iter_mut().enumerate() {
            let started = telemetry::cpu_time();
            let mut picture =
                self.renderer.draw(canvas, &battle.scene(view, size)).ok_or(GpuError::Lost)?;
            let passes_ms = picture.gpu_ms()?;
            encoder.load(picture)?;
            let drawn = telemetry::thread_cpu_time();
            encoder.encode(false)?;
            if is_timed {
                self.gpu_ms.extend(passes_ms.map(|passes| passes.iter().sum::<f32>()));
                self.encode_time += telemetry::thread_cpu_time() - drawn;
                self.cpu_time[view % 2] += telemetry::cpu_time() - started;
            }
        }
        Ok(())
    }
}

/// The contestants take turns at each frame, so that the machine's moods fall on all alike.
pub fn render(case: RenderCase) -> Result<RenderResult, CodecError> {
    let (gpu, mut battle) = (Gpu::open(case.adapter.as_deref())?, Battle::new(case.views));
    let mut contestants = vec![Contestant::new(&gpu, Techniques::best_for(&gpu), &battle, &case)?];
    if case.baseline {
        let vulkan = if gpu.report().api == Api::Vulkan {
            gpu.clone()
        } else {
            Gpu::open_through(Api::Vulkan)?
        };
        for techniques in [Techniques::PLAIN, Techniques { sharing: true, ..Techniques::PLAIN }] {
            contestants.push(Contestant::new(&vulkan, techniques, &battle, &case)?);
        }
        let untimed = Techniques { timing: false, ..Techniques::best_for(&gpu) };
        contestants.push(Contestant::new(&gpu, untimed, &battle, &case)?);
    }
    let (mut errors, mut order, mut random) =
        (Vec::new(), Vec::from_iter(0..contestants.len()), fastrand::Rng::with_seed(1));
    for frame in 0..WARM_UP_FRAMES + case.frames {
        battle.step();
        // Each finds the caches as the last one left them, so no order is kept.
        random.shuffle(&mut order);
        for turn in &order {
            contestants[*turn].frame(&battle, case.size, frame >= WARM_UP_FRAMES)?;
        }
        if let [ours, baseline, ..] = &contestants[..] {
            errors.extend(
                ours.views
                    .iter()
                    .zip(&baseline.views)
                    .map(|(ours, theirs)| mean_squared_error(ours.1.input(), theirs.1.input())),
            );
        }
    }

    let ms =
        |time: Duration, views: usize| time.as_secs_f64() * 1000.0 / (views * case.frames) as f64;
    let cost = |contestant: usize| {
        contestants
            .get(contestant)
            .map(|contestant| ms(contestant.cpu_time.iter().sum(), case.views))
    };
    let gain = |contestant| Some(rounded(cost(1)? / cost(contestant)?));
    let psnr = |error: f64| rounded(10.0 * (255.0_f64.powi(2) / error.max(1e-4)).log10());
    let ours = &contestants[0];
    Ok(RenderResult {
        adapter: gpu.report().name.clone(),
        api: gpu.report().api,
        cpu_ms_per_frame: cost(0).map_or(0.0, rounded),
        moving_cpu_ms_per_frame: rounded(ms(ours.cpu_time[0], case.views.div_ceil(2))),
        standing_cpu_ms_per_frame: (case.views > 1)
            .then(|| rounded(ms(ours.cpu_time[1], case.views / 2))),
        encode_cpu_ms_per_frame: rounded(ms(ours.encode_time, case.views)),
        baseline_cpu_ms_per_frame: cost(1).map(rounded),
        gain: gain(0),
        sharing_gain: gain(2),
        timing_overhead: cost(0)
            .zip(cost(3))
            .map(|(timed, untimed)| rounded(timed / untimed - 1.0)),
        gpu_ms_per_frame: (!ours.gpu_ms.is_empty()).then(|| {
            rounded(f64::from(ours.gpu_ms.iter().sum::<f32>()) / ours.gpu_ms.len() as f64)
        }),
        psnr_db: case.baseline.then(|| psnr(errors.iter().sum::<f64>() / errors.len() as f64)),
        worst_psnr_db: errors.iter().copied().reduce(f64::max).map(psnr),
        case,
    })
}

fn mean_squared_error(one: &YuvFrame, other: &YuvFrame) -> f64 {
    let size = one.size();
    let row = |y| {
        (0..size.width).map(move |x| u64::from(one.luma(x, y).abs_diff(other.luma(x, y))).pow(2))
    };
    (0..size.height).flat_map(row).sum::<u64>() as f64 / f64::from(size.pixels())
}
