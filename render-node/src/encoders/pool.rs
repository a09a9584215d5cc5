//! A node's encoders, and falling back when one fails.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use codec::{Codec, CodecError, EncoderConfig, EncoderKind, VideoEncoder, VideoFormat};
use itertools::Itertools;
use parking_lot::{Mutex, RwLock};
use protocol::{Size, calls::orchestrator::EncoderRefusal};

use super::{SMALL_FORMAT, WorkingEncoder};

/// How long a failure counts against an encoder, with its view and in the node's reports.
const FAILURE_WINDOW: Duration = Duration::from_secs(300);

/// One failure may be transient, after which the same encoder is opened again.
const FAILURES_TO_AVOID: usize = 2;

pub struct EncoderPool {
    /// The best first. There is at least one.
    encoders: Vec<WorkingEncoder>,
    /// Each open hardware encoder holds a clone.
    hardware_sessions: Arc<()>,
    /// Sessions open side by side. Whoever is refused tries again alone, so that neither a newcomer
    /// nor a reopening can lose its session to the other.
    opening: RwLock<()>,
    refusal: Mutex<Option<EncoderRefusal>>,
    failure: Mutex<Option<(Instant, String)>>,
}

/// An open encoder, which counts among the node's sessions until it is dropped.
pub(crate) struct EncoderSession {
    pub(crate) encoder: VideoEncoder,
    pub(crate) working: WorkingEncoder,
    _counted: Option<Arc<()>>,
}

type OpenResult = Result<EncoderSession, CodecError>;

/// Opens one view's encoders, and avoids what has lately failed for that view.
pub(crate) struct EncoderChooser {
    pool: Arc<EncoderPool>,
    codec: Codec,
    failures: Vec<(EncoderKind, Instant)>,
    last_error: Option<String>,
    too_large: Option<RefusedResize>,
}

/// A larger picture that a view's encoder would not take.
#[derive(Clone, Copy)]
struct RefusedResize {
    from: Size,
    to: Size,
    at: Instant,
}

impl EncoderPool {
    /// Prefers hardware on the GPU that draws, then other hardware, and otherwise keeps the order.
    /// All the hardware that it keeps is on one GPU, which is then the one to charge.
    ///
    /// # Panics
    ///
    /// Without encoders.
    pub fn new(mut encoders: Vec<WorkingEncoder>) -> Arc<Self> {
        encoders.sort_by_key(|one| (!one.config.kind.is_hardware(), one.other_gpu().is_some()));
        let pci_address = |one: &WorkingEncoder| one.other_gpu().map(|gpu| gpu.pci_address.clone());
        let best = pci_address(&encoders[0]);
        encoders.retain(|one| !one.config.kind.is_hardware() || pci_address(one) == best);
        Arc::new(Self {
            encoders,
            hardware_sessions: Arc::default(),
            opening: RwLock::default(),
            refusal: Mutex::default(),
            failure: Mutex::default(),
        })
    }

    /// Of one encoder that needs no device, and so no probe to find how to open it.
    pub fn software(kind: EncoderKind) -> Arc<Self> {
        Self::new(vec![EncoderConfig::new(kind).into()])
    }

    pub fn best(&self) -> &WorkingEncoder {
        &self.encoders[0]
    }

    pub(crate) fn best_for(&self, codec: Codec) -> Option<&WorkingEncoder> {
        self.of(codec).next()
    }

    /// The codecs that this node can send, the best first.
    pub(crate) fn codecs(&self) -> Vec<Codec> {
        self.encoders.iter().map(|one| one.config.kind.codec()).dedup().collect()
    }

    /// It stands until the hardware gives more sessions than it then did.
    pub fn refusal(&self) -> Option<EncoderRefusal> {
        self.refusal.lock().clone()
    }

    pub(crate) fn recent_failure(&self) -> Option<String> {
        let (at, failure) = self.failure.lock().clone()?;
        (at.elapsed() < FAILURE_WINDOW).then_some(failure)
    }

    /// Tries one more session if the limit has been reached, since no new view will come to try.
    /// What refused it, such as another program's sessions, may have passed.
    pub(crate) fn recheck_limit(&self) {
        if self.is_at_limit() {
            let _alone = self.opening.write();
            _ = self.try_open(self.best(), SMALL_FORMAT);
        }
    }

    fn of(&self, codec: Codec) -> impl Iterator<Item = &WorkingEncoder> {
        self.encoders.iter().filter(move |one| one.config.kind.codec() == codec)
    }

    fn open_sessions(&self) -> usize {
        Arc::strong_count(&self.hardware_sessions) - 1
    }

    fn is_at_limit(&self) -> bool {
        self.refusal.lock().as_ref().is_some_and(|refusal| self.open_sessions() >= refusal.sessions)
    }

    fn try_open(&self, working: &WorkingEncoder, format: VideoFormat) -> OpenResult {
        let is_hardware = working.config.kind.is_hardware();
        let encoder = VideoEncoder::open(working.config.clone(), format)?;
        let counted = is_hardware.then(|| self.hardware_sessions.clone());
        let mut refusal = self.refusal.lock();
        refusal.take_if(|refusal| is_hardware && self.open_sessions() > refusal.sessions);
        Ok(EncoderSession { encoder, working: working.clone(), _counted: counted })
    }

    fn report_failure(&self, failure: String) {
        *self.failure.lock() = Some((Instant::now(), failure));
    }
}

impl EncoderChooser {
    pub(crate) fn new(pool: &Arc<EncoderPool>, codec: Codec) -> Self {
        Self { pool: pool.clone(), codec, failures: Vec::new(), last_error: None, too_large: None }
    }

    pub(crate) fn best(&self) -> Option<&WorkingEncoder> {
        self.pool.best_for(self.codec)
    }

    /// Whether its encoder has lately refused to grow to a picture like this.
    pub(crate) fn is_too_large(&self, size: Size) -> bool {
        self.recently_too_large().is_some_and(|resize| size.pixels() >= resize.to.pixels())
    }

    /// The size to ask for instead. It stays clear of the refused one, however a size is rounded.
    pub(crate) fn most_pixels(&self) -> Option<u32> {
        let RefusedResize { from, to, .. } = self.recently_too_large()?;
        Some(from.pixels().min(to.pixels() / 10 * 9))
    }

    /// The best encoder that accepts the view.
    pub(crate) fn open(&mut self, format: VideoFormat) -> OpenResult {
        let pool = self.pool.clone();
        let opened = pool.of(self.codec).find_map(|working| self.try_new(working, format));
        let reason = self.last_error.as_deref().unwrap_or("none has its codec");
        opened.ok_or_else(|| CodecError::Ffmpeg(reason.into()))
    }

    /// For a view that fell back to `present`: a better encoder, if one now has room.
    pub(crate) fn open_better(
        &mut self,
        present: EncoderKind,
        format: VideoFormat,
    ) -> Option<EncoderSession> {
        let pool = self.pool.clone();
        let better = pool.of(self.codec).take_while(|one| one.config.kind != present);
        better.filter(|_| !pool.is_at_limit()).find_map(|one| self.try_new(one, format))
    }

    /// Replaces a session. The old one is closed first only if there is no room for both, and then
    /// no other view can take its room. If `format` is too large, the result has the old format.
    pub(crate) fn reopen(
        &mut self,
        old: EncoderSession,
        config: EncoderConfig,
        format: VideoFormat,
    ) -> OpenResult {
        let working = WorkingEncoder { config, ..old.working.clone() };
        self.open_in_place_of(Some(old), &working, format).map_or_else(|| self.open(format), Ok)
    }

    /// A failure in mid-stream says nothing about how many sessions there can be.
    pub(crate) fn close_failed(&mut self, session: EncoderSession, error: CodecError) {
        let kind = session.working.config.kind;
        self.count_failures(kind, &error, 1);
        self.pool.report_failure(format!("{kind} failed in mid-stream: {error}"));
    }

    fn recently_too_large(&self) -> Option<RefusedResize> {
        self.too_large.filter(|resize| resize.at.elapsed() < FAILURE_WINDOW)
    }

    fn count_failures(&mut self, kind: EncoderKind, error: &CodecError, count: usize) {
        self.failures.extend(std::iter::repeat_n((kind, Instant::now()), count));
        self.last_error = Some(error.to_string());
    }

    fn try_new(&mut self, working: &WorkingEncoder, format: VideoFormat) -> Option<EncoderSession> {
        self.failures.retain(|(_, at)| at.elapsed() < FAILURE_WINDOW);
        let own = self.failures.iter().filter(|(kind, _)| *kind == working.config.kind);
        if own.count() >= FAILURES_TO_AVOID {
            return None;
        }
        self.open_in_place_of(None, working, format)
    }

    fn open_in_place_of(
        &mut self,
        old: Option<EncoderSession>,
        working: &WorkingEncoder,
        format: VideoFormat,
    ) -> Option<EncoderSession> {
        let pool = self.pool.clone();
        let beside_others = pool.opening.read();
        if let Ok(session) = pool.try_open(working, format) {
            drop(old);
            return Some(session);
        }
        drop(beside_others);

        let _alone = pool.opening.write();
        let old_format = old.map(|old| old.encoder.format());
        let kind = working.config.kind;
        let error = match pool.try_open(working, format) {
            Ok(session) => return Some(session),
            Err(error) => error,
        };
        let refused = format!("{kind} refused {} at {} fps: {error}", format.size, format.fps);
        if let Some(smaller) = old_format.filter(|old| old.size.pixels() < format.size.pixels())
            && let Ok(session) = pool.try_open(working, smaller)
        {
            pool.report_failure(refused);
            self.too_large =
                Some(RefusedResize { from: smaller.size, to: format.size, at: Instant::now() });
            return Some(session);
        }
        // Drivers do not say which it is that they refuse: this picture, or any further session.
        if kind.is_hardware() && pool.try_open(working, SMALL_FORMAT).is_err() {
            let sessions = pool.open_sessions();
            let reason = format!("{kind} refused a session with {sessions} open: {error}");
            *pool.refusal.lock() = Some(EncoderRefusal { reason, sessions });
            self.count_failures(kind, &error, 0);
        } else {
            pool.report_failure(refused);
            self.count_failures(kind, &error, FAILURES_TO_AVOID);
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// FFmpeg's real VA-API encoder with no GPU, and both software ones.
    fn pool() -> Arc<EncoderPool> {
        let kinds = [EncoderKind::X264, EncoderKind::VPX, EncoderKind::VAAPI];
        EncoderPool::new(kinds.map(|kind| EncoderConfig::new(kind).into()).into())
    }

    #[test]
    fn a_view_falls_back_when_hardware_refuses_and_the_node_knows_its_limit() {
        let pool = pool();

        let session = EncoderChooser::new(&pool, Codec::H264).open(SMALL_FORMAT).unwrap();

        assert_eq!(session.working.config.kind, EncoderKind::X264);
        let refusal = pool.refusal().unwrap();
        assert!(refusal.reason.starts_with("h264_vaapi refused a session with 0 open: "));
        assert_eq!((refusal.sessions, pool.recent_failure()), (0, None));
    }

    #[test]
    fn a_view_keeps_its_encoder_and_its_size_if_that_will_not_grow() {
        let pool = pool();
        let mut chooser = EncoderChooser::new(&pool, Codec::Vp8);
        let session = chooser.open(SMALL_FORMAT).unwrap();
        let config = session.encoder.config().clone();
        let too_wide = VideoFormat { size: Size::new(17_000, 360), ..SMALL_FORMAT };

        let kept = chooser.reopen(session, config, too_wide).unwrap();

        assert_eq!(kept.encoder.format(), SMALL_FORMAT);
        assert!(chooser.is_too_large(too_wide.size) && pool.refusal().is_none());
        assert_eq!(chooser.most_pixels(), Some(SMALL_FORMAT.size.pixels()));
    }

    #[test]
    fn an_encoder_gets_a_second_chance_and_a_view_never_another_codec_than_it_agreed_to() {
        let pool = pool();
        let mut chooser = EncoderChooser::new(&pool, Codec::H264);

        for _ in 0..FAILURES_TO_AVOID {
            let session = chooser.open(SMALL_FORMAT).unwrap();
            chooser.close_failed(session, CodecError::Missing);
        }

        assert!(chooser.open(SMALL_FORMAT).is_err());
        assert!(pool.recent_failure().unwrap().starts_with("libx264 failed in mid-stream"));
    }
}
