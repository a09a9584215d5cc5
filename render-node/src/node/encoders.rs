//! A node's encoders, and what to do when one lets a view down.

use std::{
    ops::{Deref, DerefMut},
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use protocol::calls::orchestrator::EncoderRefusal;

use crate::{Backend, Codec, CodecError, EncoderSettings, VideoEncoder};

/// How long a refusal limits the node. Its cause, such as another program's sessions, may pass.
const REFUSAL_LASTS: Duration = Duration::from_secs(300);

pub(super) struct Encoders {
    /// Those that worked when the node started, the best first. There is at least one.
    pub(super) backends: Vec<Backend>,
    /// Each open hardware encoder holds a clone.
    hardware_sessions: Arc<()>,
    refusal: Mutex<Option<(Instant, EncoderRefusal)>>,
}

/// An open encoder, which counts among the node's sessions until it is dropped.
pub(super) struct Session {
    encoder: VideoEncoder,
    _counted: Option<Arc<()>>,
}

impl Deref for Session {
    type Target = VideoEncoder;

    fn deref(&self) -> &VideoEncoder {
        &self.encoder
    }
}

impl DerefMut for Session {
    fn deref_mut(&mut self) -> &mut VideoEncoder {
        &mut self.encoder
    }
}

impl Encoders {
    pub(super) fn new(backends: Vec<Backend>) -> Self {
        Self { backends, hardware_sessions: Arc::default(), refusal: Mutex::default() }
    }

    /// The codecs that this node can send, the best first.
    pub(super) fn codecs(&self) -> Vec<Codec> {
        let mut codecs: Vec<_> = self.backends.iter().map(|backend| backend.codec()).collect();
        codecs.dedup();
        codecs
    }

    /// The best encoder of `wanted.backend`'s codec that opens, leaving out those that have `failed`.
    pub(super) fn open(
        &self,
        wanted: &EncoderSettings,
        failed: &[Backend],
        now: Instant,
    ) -> Result<Session, CodecError> {
        let is_suitable = |backend: &&Backend| {
            backend.codec() == wanted.backend.codec() && !failed.contains(backend)
        };
        let mut refusal = CodecError::Ffmpeg("every encoder for its codec has failed".into());
        for &backend in self.backends.iter().filter(is_suitable) {
            match VideoEncoder::open(EncoderSettings { backend, ..wanted.clone() }) {
                Ok(encoder) => {
                    let counted = backend.is_hardware().then(|| self.hardware_sessions.clone());
                    return Ok(Session { encoder, _counted: counted });
                }
                Err(error) => {
                    self.blame(backend, &error, now);
                    refusal = error;
                }
            }
        }
        Err(refusal)
    }

    /// Notes that an encoder would not open, or has failed and been closed.
    pub(super) fn blame(&self, backend: Backend, error: &CodecError, now: Instant) {
        tracing::warn!(%backend, %error, "an encoder failed a view");
        if backend.is_hardware() {
            let sessions = Arc::strong_count(&self.hardware_sessions) - 1;
            let reason = format!("{backend} failed with {sessions} sessions open: {error}");
            *self.refusal.lock() = Some((now, EncoderRefusal { reason, sessions }));
        }
    }

    pub(super) fn refusal(&self, now: Instant) -> Option<EncoderRefusal> {
        let (at, refusal) = self.refusal.lock().clone()?;
        (now.saturating_duration_since(at) < REFUSAL_LASTS).then_some(refusal)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Size, codec::EncoderDevice};

    /// FFmpeg's real VA-API encoder, on a GPU that is not there.
    fn on_a_missing_gpu() -> EncoderSettings {
        let device = EncoderDevice::with_render_node("/dev/null");
        EncoderSettings { device, ..EncoderSettings::new(Backend::Vaapi, Size::new(640, 360)) }
    }

    #[test]
    fn a_view_falls_back_when_a_hardware_encoder_refuses_and_the_node_says_why_for_a_while() {
        let (encoders, now) =
            (Encoders::new(vec![Backend::Vaapi, Backend::X264, Backend::Vpx]), Instant::now());

        let session = encoders.open(&on_a_missing_gpu(), &[], now).unwrap();

        assert_eq!(session.settings().backend, Backend::X264);
        let refusal = encoders.refusal(now).unwrap();
        assert!(refusal.reason.starts_with("h264_vaapi failed with 0 sessions open: "));
        assert!(encoders.refusal(now + REFUSAL_LASTS).is_none());
    }

    #[test]
    fn a_view_never_falls_back_to_a_codec_that_its_browser_did_not_agree_to() {
        let encoders = Encoders::new(vec![Backend::Vaapi, Backend::X264, Backend::Vpx]);

        assert!(encoders.open(&on_a_missing_gpu(), &[Backend::X264], Instant::now()).is_err());
    }
}
