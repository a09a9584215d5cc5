//! Proving what a machine can do, by doing it.

use serde::Serialize;

use crate::{
    AdapterReport, Backend, CodecError, EncoderSettings, Gpu, GpuError, Passes, Renderer, Scene,
    Size, Techniques, VideoDecoder, VideoEncoder,
};

const CARD: Size = Size::new(640, 360);

/// Levels, of 255, by which a decoded colour may be off.
const TOLERATED_LEVELS: f32 = 6.0;

/// A stream's first frame is coarse, to keep it small. These frames refine it.
const SETTLING_FRAMES: usize = 5;

#[derive(Debug, Serialize)]
pub struct Diagnosis {
    pub adapters: Vec<AdapterReport>,
    /// The adapter that the encoders were tried with.
    pub chosen: AdapterReport,
    pub encoders: Vec<EncoderReport>,
}

#[derive(Debug, Serialize)]
pub struct EncoderReport {
    #[serde(skip)]
    pub backend: Backend,
    pub name: &'static str,
    pub usable: bool,
    /// Why it is not usable, or how it proved that it is.
    pub reason: String,
}

/// Lists the adapters, and tries each encoder with `gpu`.
pub fn diagnose(gpu: &Gpu) -> Diagnosis {
    let mut renderer = Renderer::of_models(gpu, Vec::new(), Techniques::best_for(gpu));
    let encoders = Backend::ALL.map(|backend| probe(gpu, &mut renderer, backend)).into();
    Diagnosis { adapters: Gpu::adapters(), chosen: gpu.report().clone(), encoders }
}

/// FFmpeg lists encoders that cannot work, so the only test is to render, encode and decode.
pub(crate) fn probe(gpu: &Gpu, renderer: &mut Renderer, backend: Backend) -> EncoderReport {
    let (usable, reason) = match color_error(gpu, renderer, backend) {
        Ok(levels) if levels <= TOLERATED_LEVELS => {
            (true, format!("colour bars came back within {levels:.0} of 255 levels"))
        }
        Ok(levels) => (false, format!("colour bars came back wrong by {levels:.0} of 255 levels")),
        Err(error) => (false, format!("{error}. {}", backend.remedy())),
    };
    EncoderReport { backend, name: backend.name(), usable, reason }
}

fn color_error(gpu: &Gpu, renderer: &mut Renderer, backend: Backend) -> Result<f32, CodecError> {
    let mut encoder = VideoEncoder::open(EncoderSettings {
        device: gpu.encoder_device(),
        ..EncoderSettings::new(backend, CARD)
    })?;
    let mut decoder = VideoDecoder::open(backend.codec())?;
    let mut canvas = renderer.canvas(CARD, Passes::of(protocol::channel::Quality::Low, false));
    let mut send = |keyframe: bool| {
        encoder
            .load(renderer.draw(&mut canvas, &Scene::color_bars(CARD)).ok_or(GpuError::Lost)?)?;
        let encoded = encoder.encode(keyframe)?.filter(|encoded| encoded.is_keyframe == keyframe);
        let encoded = encoded.ok_or_else(|| {
            CodecError::Ffmpeg("it holds frames back, or ignores requests for keyframes".into())
        })?;
        decoder.decode(&encoded.bytes)
    };
    let mut decoded = send(true)?;
    for _ in 0..SETTLING_FRAMES {
        decoded = send(false)?;
    }
    // A keyframe must also come when it is asked for.
    send(true)?;

    let bar_width = CARD.width / Scene::BARS.len() as u32;
    let errors = Scene::BARS.iter().zip(0..).flat_map(|(expected, bar)| {
        let shown = decoded.rgb(bar * bar_width + bar_width / 2, CARD.height / 2);
        shown
            .into_iter()
            .zip(expected)
            .map(|(shown, expected)| (shown - f32::from(*expected)).abs())
    });
    Ok(errors.fold(0.0, f32::max))
}
