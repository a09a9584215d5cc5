//! One view's latest frames, and what they took of each resource.

use std::collections::{VecDeque, vec_deque};

use protocol::{
    calls::orchestrator::{NodeReport, ViewReport},
    cost::{CpuPart, FrameCost},
    video::{FRAMES_PER_SECOND, VideoMode},
};

use crate::placement::{CostPredictor, ViewFeatures};

/// Frames that are remembered: twenty seconds.
pub(super) const WINDOW: usize = 600;

/// The first frames of a mode build ground, compile shaders and open an encoder. The rest will not.
const SETTLING_FRAMES: usize = 10;

/// A view draws a bounded number of characters, so a crowd beyond this costs little more.
const MAX_CROWD: f32 = 100.0;

pub(super) struct ViewHistory {
    /// The latest report, without its frames.
    pub(super) view: ViewReport,
    pub(super) frames: VecDeque<FrameCost>,
    /// How many of the latest frames have had the present size and quality.
    in_this_mode: usize,
    /// Frames since the regression was last trained on this view.
    untrained: usize,
    /// Frames that were due, and those that were late, since the governor's last review.
    pub(super) due_since_review: u32,
    pub(super) late_since_review: u32,
    /// Reports in a row that had no frame.
    pub(super) empty_reports: u32,
}

impl ViewHistory {
    pub(super) fn new(view: ViewReport) -> Self {
        Self {
            view,
            frames: VecDeque::new(),
            in_this_mode: 0,
            untrained: 0,
            due_since_review: 0,
            late_since_review: 0,
            empty_reports: 0,
        }
    }

    pub(super) fn extend(
        &mut self,
        mut view: ViewReport,
        predictor: &mut CostPredictor,
        node: &NodeReport,
    ) {
        self.due_since_review += due_frames(&view);
        self.late_since_review += late_frames(&view);
        self.empty_reports = if view.frames.is_empty() { self.empty_reports + 1 } else { 0 };
        self.untrained += view.frames.len();
        for frame in std::mem::take(&mut view.frames) {
            let is_alike = self.frames.back().is_some_and(|last| {
                (last.size, last.quality, last.fps) == (frame.size, frame.quality, frame.fps)
            });
            self.in_this_mode = if is_alike { self.in_this_mode + 1 } else { 1 };
            self.frames.push_back(frame);
        }
        self.frames.drain(..self.frames.len().saturating_sub(WINDOW));
        self.view = view;
        if self.untrained >= FRAMES_PER_SECOND as usize {
            let untrained = std::mem::take(&mut self.untrained);
            train(predictor, self.settled().rev().take(untrained), node);
        }
    }

    /// The frames that say what the next will cost.
    pub(super) fn settled(&self) -> vec_deque::Iter<'_, FrameCost> {
        let count = self.in_this_mode.saturating_sub(SETTLING_FRAMES);
        self.frames.range(self.frames.len().saturating_sub(count)..)
    }

    pub(super) fn features(&self, mode: VideoMode) -> ViewFeatures {
        features(mode, self.frames.back().map_or(0.0, |frame| frame.crowd.into()))
    }
}

pub(super) fn due_frames(view: &ViewReport) -> u32 {
    view.missed_frames + view.frames.iter().map(|frame| u32::from(frame.pictures)).sum::<u32>()
}

pub(super) fn late_frames(view: &ViewReport) -> u32 {
    let late: u32 = view.frames.iter().map(|frame| u32::from(frame.late_pictures())).sum();
    view.missed_frames + late
}

/// A stream that is slowed for want of bandwidth keeps its room, for when the bandwidth returns.
pub(super) fn features(mode: VideoMode, crowd: f32) -> ViewFeatures {
    let VideoMode { pixels, fps, quality } = mode;
    ViewFeatures { pixels, fps, quality, crowd: crowd.min(MAX_CROWD) }
}

/// How a node's devices relate to one another and to its host.
#[derive(Clone, Copy)]
pub(super) struct Topology {
    /// Whether the host's processor is the device that draws.
    pub(super) is_software: bool,
    /// Whether its hardware encoder is on another GPU.
    pub(super) encodes_elsewhere: bool,
}

impl From<&NodeReport> for Topology {
    fn from(node: &NodeReport) -> Self {
        Self { is_software: node.is_software, encodes_elsewhere: node.encoder_device.is_some() }
    }
}

/// What a view with frames like this takes in a slot, by [`crate::placement::Resource`]. The memory
/// is what it has on the device that draws.
///
/// A software device's timestamps also count the time for which other programs had the processor,
/// so its own threads' time stands in for them.
pub(super) fn usage(frame: &FrameCost, topology: Topology) -> [f32; 6] {
    let gpu_ms = match topology.is_software {
        true => Some(frame.cpu_ms[CpuPart::Driver as usize]),
        false => frame.total_gpu_ms(),
    };
    let is_hardware = frame.hardware_encoder_ms.is_some();
    let encodes_here = if is_hardware { !topology.encodes_elsewhere } else { topology.is_software };
    let elsewhere = if encodes_here { 0 } else { frame.encoder_memory_bytes };
    let slots = frame.slots();
    [
        gpu_ms.unwrap_or(frame.frame_ms) / slots,
        frame.hardware_encoder_ms.unwrap_or(0.0) / slots,
        frame.total_cpu_ms() / slots,
        frame.bytes as f32 / slots,
        frame.memory_bytes.saturating_sub(elsewhere) as f32,
        f32::from(is_hardware),
    ]
}

/// `None` without frames.
pub(super) fn mean_usage<'a>(
    frames: impl IntoIterator<Item = &'a FrameCost>,
    node: &NodeReport,
) -> Option<[f32; 6]> {
    let mut totals = [0.0; 6];
    let mut count = 0.0;
    for frame in frames {
        totals.iter_mut().zip(usage(frame, node.into())).for_each(|(total, used)| *total += used);
        count += 1.0;
    }
    (count > 0.0).then(|| totals.map(|total| total / count))
}

/// Trains a regression on some frames of one mode.
pub(super) fn train<'a>(
    predictor: &mut CostPredictor,
    frames: impl IntoIterator<Item = &'a FrameCost> + Clone,
    node: &NodeReport,
) {
    if let Some((frame, costs)) = frames.clone().into_iter().next().zip(mean_usage(frames, node)) {
        let [width, height] = frame.size;
        let pixels = width.saturating_mul(height);
        let mode = VideoMode { quality: frame.quality, pixels, fps: frame.fps };
        predictor.observe(features(mode, frame.crowd.into()), costs);
    }
}

#[cfg(test)]
mod tests {
    use protocol::video::Quality;

    use super::*;
    use crate::placement::Resource;

    const GPU: Topology = Topology { is_software: false, encodes_elsewhere: false };

    #[test]
    fn a_slow_views_frame_is_spread_over_its_slots_and_has_that_long_to_be_ready() {
        let frame = FrameCost::new(0, [640, 360], Quality::Low);
        let usual = FrameCost { bytes: 1000, frame_ms: 50.0, ..frame };
        let slow = FrameCost { fps: 15, ..usual };

        let bytes = [usual, slow].map(|frame| usage(&frame, GPU)[Resource::Bandwidth as usize]);

        assert_eq!((bytes, usual.is_late(), slow.is_late()), ([1000.0, 500.0], true, false));
    }

    #[test]
    fn an_encoders_memory_is_the_gpus_only_if_it_runs_there() {
        let frame = FrameCost::new(0, [640, 360], Quality::Low);
        let software = FrameCost { memory_bytes: 70, encoder_memory_bytes: 50, ..frame };
        let hardware = FrameCost { hardware_encoder_ms: Some(1.0), ..software };
        let elsewhere = Topology { encodes_elsewhere: true, ..GPU };

        let bytes = [(software, GPU), (hardware, GPU), (hardware, elsewhere)]
            .map(|(frame, topology)| usage(&frame, topology)[Resource::Memory as usize]);

        assert_eq!(bytes, [20.0, 70.0, 20.0]);
    }
}
