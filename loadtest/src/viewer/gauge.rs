//! Measuring a viewer's video.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use render_node::{Codec, EncodedFrame, Mp4Writer, VideoDecoder, YuvFrame};
use str0m::media::MediaData;

use super::{ViewerPlan, failed};
use crate::{TestError, results::Sample};

/// Points along each side of the grid at which pictures are compared.
const GRID: u32 = 24;

/// A point has changed when its brightness moves by this much, which compression does not cause.
const CHANGED_LEVELS: u8 = 8;

/// The share of the points that a turn changes at least, beyond what was changing before it.
const TURNED_SHARE: f32 = 0.18;

pub(super) struct Gauge {
    sample: Arc<Mutex<Sample>>,
    decoder: Option<VideoDecoder>,
    record: Option<PathBuf>,
    recording: Option<(Mp4Writer, Instant)>,
    last_frame: Option<Instant>,
    /// When the current second began, and its frames and bytes.
    second: (Instant, u32, usize),
    last_points: Vec<u8>,
    last_change: f32,
    /// When a turn was sent, and the share of points that was changing then.
    turn: Option<(Instant, f32)>,
}

impl Gauge {
    pub(super) fn new(plan: &ViewerPlan, sample: Arc<Mutex<Sample>>) -> Result<Self, TestError> {
        let decoder = (plan.decodes || plan.record.is_some())
            .then(|| VideoDecoder::open(Codec::H264))
            .transpose()
            .map_err(failed)?;
        let (record, second) = (plan.record.clone(), (Instant::now(), 0, 0));
        Ok(Self {
            sample,
            decoder,
            record,
            recording: None,
            last_frame: None,
            second,
            last_points: Vec::new(),
            last_change: 0.0,
            turn: None,
        })
    }

    pub(super) fn has_picture(&self) -> bool {
        self.last_frame.is_some()
    }

    pub(super) fn expect_turn(&mut self, now: Instant) {
        // A turn whose picture never came has taken at least this long.
        if let Some((sent, _)) = self.turn.take() {
            self.sample.lock().input_ms.record(now.duration_since(sent).as_secs_f64() * 1000.0);
        }
        // While the picture is moving anyway, a turn cannot be told from that.
        self.turn = (self.decoder.is_some() && self.last_change < 2.0 * TURNED_SHARE)
            .then_some((now, self.last_change));
    }

    /// Closes each second, and notices a freeze that has not ended.
    pub(super) fn keep_time(&mut self, now: Instant) {
        let Some(last_frame) = self.last_frame else { return };
        let (mut sample, (began, frames, bytes)) = (self.sample.lock(), self.second);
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
        media: &MediaData,
        arrived: Instant,
    ) -> Result<bool, TestError> {
        let is_whole = media.contiguous || media.is_keyframe();
        let decoded = self.decoder.as_mut().map(|decoder| decoder.decode(&media.data)).transpose();
        let (Ok(picture), true) = (decoded, is_whole) else {
            self.sample.lock().decode_errors += 1;
            return Ok(false);
        };
        if self.last_frame.is_none() {
            self.sample.lock().viewer_joins += 1;
            self.second = (arrived, 0, 0);
        }
        self.second = (self.second.0, self.second.1 + 1, self.second.2 + media.data.len());
        self.keep_time(arrived);
        self.last_frame = Some(arrived);
        if let Some(picture) = picture {
            self.compare(&picture);
            self.save(media, &picture, arrived)?;
        }
        Ok(true)
    }

    fn compare(&mut self, picture: &YuvFrame) {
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
        (self.last_change, self.last_points) = (changed as f32 / points.len() as f32, points);
        if let Some((sent, _)) =
            self.turn.take_if(|(_, before)| self.last_change >= *before + TURNED_SHARE)
        {
            self.sample.lock().input_ms.record(sent.elapsed().as_secs_f64() * 1000.0);
        }
        self.sample.lock().sizes.insert(size.to_string());
    }

    fn save(
        &mut self,
        media: &MediaData,
        picture: &YuvFrame,
        arrived: Instant,
    ) -> Result<(), TestError> {
        if let Some(path) = self.record.take_if(|_| media.is_keyframe()) {
            let writer = Mp4Writer::create(&path, picture.size()).map_err(|error| {
                failed(format!("{} cannot be written: {error}", path.display()))
            })?;
            self.recording = Some((writer, arrived));
        }
        let Some((writer, started)) = &mut self.recording else { return Ok(()) };
        writer
            .write(
                &EncodedFrame { bytes: media.data.to_vec(), is_keyframe: media.is_keyframe() },
                arrived.duration_since(*started),
            )
            .map_err(failed)
    }
}
