//! Measuring a viewer's video.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use codec::{Codec, EncodedFrame, Mp4Writer, VideoDecoder, YuvFrame};
use parking_lot::Mutex;

use super::connect::ViewerPlan;
use crate::{
    LoadTestError,
    emulation::{Delivery, LinkMonitor, UdpPacket},
    error::Result,
    results::PlayerStats,
};

/// Points along each side of the grid at which pictures are compared.
const GRID: u32 = 24;

/// A point has changed when its brightness moves by this much, which compression does not cause.
const CHANGED_LEVELS: u8 = 8;

/// The share of the points that a turn changes at least, beyond what was changing before it.
const TURNED_SHARE: f32 = 0.18;

/// Frames that one resend frees arrive together, and a file needs a different time for each.
const LEAST_RECORDED_STEP: Duration = Duration::from_millis(1);

struct Recording {
    writer: Mp4Writer,
    started: Instant,
    /// The earliest time in it that the next frame may have.
    earliest: Duration,
}

pub(super) struct VideoMeter {
    pub(super) stats: Arc<Mutex<PlayerStats>>,
    /// Only behind an emulated link.
    monitor: Option<LinkMonitor>,
    /// What the monitor and the viewer's links count their time from.
    pub(super) began: Instant,
    decoder: Option<VideoDecoder>,
    record: Option<PathBuf>,
    recording: Option<Recording>,
    pub(super) last_frame: Option<Instant>,
    /// Which of the viewer's connections is on screen.
    pub(super) generation: u32,
    /// When the current second began, and its frames and bytes.
    second_began: Instant,
    frames: u32,
    bytes: usize,
    last_points: Vec<u8>,
    last_change: f32,
    /// When a turn was sent, and the share of points that was changing then.
    turn: Option<(Instant, f32)>,
}

impl VideoMeter {
    pub(super) fn new(plan: &ViewerPlan, stats: Arc<Mutex<PlayerStats>>) -> Result<Self> {
        let began = Instant::now();
        let decodes = plan.decodes || plan.record.is_some();
        let decoder = decodes.then(|| VideoDecoder::open(Codec::H264)).transpose();
        Ok(Self {
            stats,
            monitor: plan.link.is_emulated().then(|| LinkMonitor::new(plan.link.clone())),
            began,
            decoder: decoder.map_err(LoadTestError::stream)?,
            record: plan.record.clone(),
            recording: None,
            last_frame: None,
            generation: 0,
            second_began: began,
            frames: 0,
            bytes: 0,
            last_points: Vec::new(),
            last_change: 0.0,
            turn: None,
        })
    }

    pub(super) fn is_dip(&self, now: Instant) -> bool {
        self.monitor.as_ref().is_some_and(|monitor| monitor.is_dip(now - self.began))
    }

    pub(super) fn handle_delivery(&mut self, delivery: Delivery) {
        if let Some(monitor) = &mut self.monitor {
            monitor.handle_delivery(delivery);
        }
    }

    pub(super) fn handle_datagram(&mut self, datagram: &UdpPacket, now: Instant) {
        if let Some(monitor) = &mut self.monitor {
            monitor.handle_arrival(datagram.wire_kbits(), now - self.began);
        }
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
    pub(super) fn advance(&mut self, now: Instant) {
        if let Some(monitor) = &mut self.monitor {
            self.stats.lock().link.merge(&monitor.take_record(now - self.began));
        }
        let Some(last_frame) = self.last_frame else { return };
        let mut stats = self.stats.lock();
        let freeze_ms = now.duration_since(last_frame).as_secs_f64() * 1000.0;
        stats.longest_freeze_ms = stats.longest_freeze_ms.max(freeze_ms);
        let elapsed = now.duration_since(self.second_began);
        if elapsed >= Duration::from_secs(1) {
            stats.fps.record(f64::from(self.frames) / elapsed.as_secs_f64());
            stats.kbps.record(self.bytes as f64 * 8.0 / 1000.0 / elapsed.as_secs_f64());
            self.second_began = now;
            self.frames = 0;
            self.bytes = 0;
        }
    }

    /// Says whether the frame could be shown. If not, a keyframe is needed.
    pub(super) fn handle_frame(&mut self, frame: &EncodedFrame, arrived: Instant) -> Result<bool> {
        let decoded = self.decoder.as_mut().map(|decoder| decoder.decode(&frame.bytes)).transpose();
        let Ok(picture) = decoded else {
            self.stats.lock().counts.decode_errors += 1;
            return Ok(false);
        };
        if self.last_frame.is_none() {
            self.stats.lock().counts.viewer_joins += 1;
            self.second_began = arrived;
        }
        self.frames += 1;
        self.bytes += frame.bytes.len();
        if let Some(monitor) = &mut self.monitor {
            monitor.handle_frame(frame.bytes.len(), arrived - self.began);
        }
        self.advance(arrived);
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
            let x = (index % GRID * 2 + 1) * size.width / GRID / 2;
            let y = (index / GRID * 2 + 1) * size.height / GRID / 2;
            picture.luma(x, y)
        };
        let points: Vec<_> = (0..GRID * GRID).map(point).collect();
        let pairs = points.iter().zip(&self.last_points);
        let changed = pairs.filter(|(now, then)| now.abs_diff(**then) >= CHANGED_LEVELS).count();
        let change = changed as f32 / points.len() as f32;
        self.last_points = points;
        let turn = self.turn.take_if(|(_, before)| change >= *before + TURNED_SHARE);
        // A keyframe has another sharpness and maybe another size, which could pass for a turn. It
        // counts only for a turn that has had time to arrive.
        let has_arrived =
            |sent: &Instant| !is_keyframe || sent.elapsed() > Duration::from_millis(100);
        if let Some((sent, _)) = turn.filter(|(sent, _)| has_arrived(sent)) {
            self.record_input(sent, Instant::now());
        }
        if !is_keyframe {
            self.last_change = change;
        }
        self.stats.lock().sizes.insert(size.to_string());
    }

    fn record_input(&mut self, sent: Instant, now: Instant) {
        self.stats.lock().input_ms.record_ms(now - sent);
        if let Some(monitor) = &mut self.monitor {
            monitor.handle_input(now - sent, now - self.began);
        }
    }

    /// A keyframe carries its own parameters, so one file holds every size that the stream had.
    fn save(&mut self, frame: &EncodedFrame, picture: &YuvFrame, arrived: Instant) -> Result<()> {
        if let Some(path) = self.record.take_if(|_| frame.is_keyframe) {
            let writer = Mp4Writer::create(&path, picture.size()).map_err(|error| {
                LoadTestError::stream(format!("{} cannot be written: {error}", path.display()))
            })?;
            self.recording = Some(Recording { writer, started: arrived, earliest: Duration::ZERO });
        }
        let Some(recording) = &mut self.recording else { return Ok(()) };
        let at = arrived.duration_since(recording.started).max(recording.earliest);
        recording.earliest = at + LEAST_RECORDED_STEP;
        recording.writer.write(frame, at).map_err(LoadTestError::stream)
    }
}
