//! Measuring a viewer's video.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use codec::{Codec, EncodedFrame, Mp4Writer, VideoDecoder, YuvFrame};
use parking_lot::Mutex;

use super::ViewerPlan;
use crate::{
    LoadTestError,
    emulation::{Datagram, Fate, Judge},
    results::Sample,
};

/// Points along each side of the grid at which pictures are compared.
const GRID: u32 = 24;

/// A point has changed when its brightness moves by this much, which compression does not cause.
const CHANGED_LEVELS: u8 = 8;

/// The share of the points that a turn changes at least, beyond what was changing before it.
const TURNED_SHARE: f32 = 0.18;

/// Frames that one resend frees arrive together, and a file needs a different time for each.
const LEAST_RECORDED_STEP: Duration = Duration::from_millis(1);

pub(super) struct Gauge {
    sample: Arc<Mutex<Sample>>,
    /// Only behind an emulated link.
    judge: Option<Judge>,
    /// What the judge counts its time from.
    began: Instant,
    decoder: Option<VideoDecoder>,
    record: Option<PathBuf>,
    /// With when it started, and the earliest time in it that the next frame may have.
    recording: Option<(Mp4Writer, Instant, Duration)>,
    last_frame: Option<Instant>,
    /// Which of the viewer's connections is on screen.
    pub(super) generation: u32,
    /// When the current second began, and its frames and bytes.
    second: (Instant, u32, usize),
    last_points: Vec<u8>,
    last_change: f32,
    /// When a turn was sent, and the share of points that was changing then.
    turn: Option<(Instant, f32)>,
}

impl Gauge {
    pub(super) fn new(
        plan: &ViewerPlan,
        sample: Arc<Mutex<Sample>>,
        began: Instant,
    ) -> Result<Self, LoadTestError> {
        let decoder = (plan.decodes || plan.record.is_some())
            .then(|| VideoDecoder::open(Codec::H264))
            .transpose()
            .map_err(LoadTestError::stream)?;
        let record = plan.record.clone();
        let second = (began, 0, 0);
        Ok(Self {
            sample,
            judge: plan.link.is_emulated().then(|| Judge::new(plan.link.clone())),
            began,
            decoder,
            record,
            recording: None,
            last_frame: None,
            generation: 0,
            second,
            last_points: Vec::new(),
            last_change: 0.0,
            turn: None,
        })
    }

    pub(super) fn has_picture(&self) -> bool {
        self.last_frame.is_some()
    }

    pub(super) fn is_dip(&self, now: Instant) -> bool {
        self.judge.as_ref().is_some_and(|judge| judge.is_dip(now - self.began))
    }

    pub(super) fn take_fate(&mut self, fate: Fate) {
        if let Some(judge) = &mut self.judge {
            judge.handle_fate(fate);
        }
    }

    pub(super) fn take_datagram(&mut self, datagram: &Datagram, now: Instant) {
        if let Some(judge) = &mut self.judge {
            judge.handle_arrival(datagram.wire_kbits(), now - self.began);
        }
    }

    pub(super) fn count_keyframe_request(&self) {
        self.sample.lock().keyframe_requests += 1;
    }

    pub(super) fn expect_turn(&mut self, now: Instant) {
        // A turn whose picture never came has taken at least this long.
        if let Some((sent, _)) = self.turn.take() {
            self.record_input(sent, now);
        }
        // While the picture is moving anyway, a turn cannot be told from that.
        self.turn = (self.decoder.is_some() && self.last_change < 2.0 * TURNED_SHARE)
            .then_some((now, self.last_change));
    }

    /// Closes each second, and notices a freeze that has not ended.
    pub(super) fn keep_time(&mut self, now: Instant) {
        if let Some(judge) = &mut self.judge {
            self.sample.lock().link.merge(&judge.take_record(now - self.began));
        }
        let Some(last_frame) = self.last_frame else { return };
        let mut sample = self.sample.lock();
        let (began, frames, bytes) = self.second;
        sample.longest_freeze_ms =
            sample.longest_freeze_ms.max(now.duration_since(last_frame).as_secs_f64() * 1000.0);
        let elapsed = now.duration_since(began);
        if elapsed >= Duration::from_secs(1) {
            sample.fps.record(f64::from(frames) / elapsed.as_secs_f64());
            sample.kbps.record(bytes as f64 * 8.0 / 1000.0 / elapsed.as_secs_f64());
            self.second = (now, 0, 0);
        }
    }

    /// Says whether the frame could be shown. If not, a keyframe is needed.
    pub(super) fn take_frame(
        &mut self,
        frame: &EncodedFrame,
        arrived: Instant,
    ) -> Result<bool, LoadTestError> {
        let decoded = self.decoder.as_mut().map(|decoder| decoder.decode(&frame.bytes)).transpose();
        let Ok(picture) = decoded else {
            self.sample.lock().decode_errors += 1;
            return Ok(false);
        };
        if self.last_frame.is_none() {
            self.sample.lock().viewer_joins += 1;
            self.second = (arrived, 0, 0);
        }
        self.second = (self.second.0, self.second.1 + 1, self.second.2 + frame.bytes.len());
        if let Some(judge) = &mut self.judge {
            judge.handle_frame(frame.bytes.len(), arrived - self.began);
        }
        self.keep_time(arrived);
        self.last_frame = Some(arrived);
        if let Some(picture) = picture {
            self.compare(&picture, frame.is_keyframe);
            self.save(frame, &picture, arrived)?;
        }
        Ok(true)
    }

    fn compare(&mut self, picture: &YuvFrame, is_keyframe: bool) {
        let size = picture.size();
        let point = |index: u32| {
            picture.luma(
                (index % GRID * 2 + 1) * size.width / GRID / 2,
                (index / GRID * 2 + 1) * size.height / GRID / 2,
            )
        };
        let points: Vec<_> = (0..GRID * GRID).map(point).collect();
        let changed = points
            .iter()
            .zip(&self.last_points)
            .filter(|(now, before)| now.abs_diff(**before) >= CHANGED_LEVELS)
            .count();
        let change = changed as f32 / points.len() as f32;
        self.last_points = points;
        let turn = self.turn.take_if(|(_, before)| change >= *before + TURNED_SHARE);
        // A keyframe has another sharpness and maybe another size, which could pass for a turn. It
        // counts only for a turn that has had time to arrive.
        let has_arrived =
            |sent: &Instant| !is_keyframe || sent.elapsed() > std::time::Duration::from_millis(100);
        if let Some((sent, _)) = turn.filter(|(sent, _)| has_arrived(sent)) {
            self.record_input(sent, Instant::now());
        }
        if !is_keyframe {
            self.last_change = change;
        }
        self.sample.lock().sizes.insert(size.to_string());
    }

    fn record_input(&mut self, sent: Instant, now: Instant) {
        self.sample.lock().input_ms.record((now - sent).as_secs_f64() * 1000.0);
        if let Some(judge) = &mut self.judge {
            judge.handle_input(now - sent, now - self.began);
        }
    }

    /// A keyframe carries its own parameters, so one file holds every size that the stream had.
    fn save(
        &mut self,
        frame: &EncodedFrame,
        picture: &YuvFrame,
        arrived: Instant,
    ) -> Result<(), LoadTestError> {
        if let Some(path) = self.record.take_if(|_| frame.is_keyframe) {
            let writer = Mp4Writer::create(&path, picture.size()).map_err(|error| {
                LoadTestError::stream(format!("{} cannot be written: {error}", path.display()))
            })?;
            self.recording = Some((writer, arrived, Duration::ZERO));
        }
        let Some((writer, started, earliest)) = &mut self.recording else { return Ok(()) };
        let at = arrived.duration_since(*started).max(*earliest);
        *earliest = at + LEAST_RECORDED_STEP;
        writer.write(frame, at).map_err(LoadTestError::stream)
    }
}
