//! What the benchmark found, and its curves.

use frametime::{
    Statistics,
    plot::{Chart, ChartAxis, ChartSeries, svg_charts},
};
use protocol::Size;
use serde::Serialize;

use super::{ArcodeCodec, ArcodeMode, ArcodeScenario, control::ControlTrial};
use crate::{Fit, RatePoint, bd_psnr_db, bd_rate_percent, figures::rounded};

/// Pixels between where entities were drawn and where they were, one value for each in each frame.
#[derive(Default)]
pub(super) struct PositionErrors {
    fight: Vec<f64>,
    rest: Vec<f64>,
}

impl PositionErrors {
    pub(super) fn record(&mut self, pixels: f32, is_in_fight: bool) {
        let values = if is_in_fight { &mut self.fight } else { &mut self.rest };
        values.push(f64::from(pixels));
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.fight.extend(&other.fight);
        self.rest.extend(&other.rest);
    }

    pub(super) fn percentiles(&self) -> ErrorPixels {
        let p99 = |values: &[f64]| Statistics::of(values).map(|all| rounded(all.p99_ms));
        ErrorPixels { fight_p99: p99(&self.fight), rest_p99: p99(&self.rest) }
    }
}

/// For what can hit the player or be hit by them, and for all else. `None` if there was no such thing.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct ErrorPixels {
    pub fight_p99: Option<f64>,
    pub rest_p99: Option<f64>,
}

/// One encoding.
#[derive(Debug, Serialize)]
pub struct ArcodePoint {
    pub mode: ArcodeMode,
    pub target_kbps: u32,
    pub kbps: f64,
    pub psnr_db: f64,
    /// Within the regions of interest, when those are measured.
    pub regions_psnr_db: Option<f64>,
    pub error_px: ErrorPixels,
    /// The paths of the source and of its encoding, when clips are kept.
    pub reference: Option<String>,
    pub encoded: Option<String>,
}

impl ArcodePoint {
    pub(super) fn overall(&self) -> RatePoint {
        (self.kbps, self.psnr_db)
    }
}

/// One curve against another. A negative rate is a saving; `None` means that they do not overlap.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct BdGain {
    pub bd_rate_percent: Option<f64>,
    pub bd_psnr_db: Option<f64>,
}

impl BdGain {
    pub(super) fn of(test: &[RatePoint], anchor: &[RatePoint]) -> Self {
        Self {
            bd_rate_percent: bd_rate_percent(anchor, test, Fit::Pchip).map(rounded),
            bd_psnr_db: bd_psnr_db(anchor, test, Fit::Pchip).map(rounded),
        }
    }
}

#[derive(Debug, Serialize)]
pub struct ModeResult {
    pub mode: ArcodeMode,
    pub against_baseline: BdGain,
    pub against_smooth: BdGain,
    /// Over the sources of all four bitrates.
    pub error_px: ErrorPixels,
}

#[derive(Debug, Serialize)]
pub struct ControlResult {
    /// The trial that came nearest to the saving of what ships.
    #[serde(flatten)]
    pub chosen: ControlTrial,
    /// Whether that was within a point of it.
    pub is_matched: bool,
    pub trials: Vec<ControlTrial>,
}

/// What ships with regions of interest, against the same without them.
#[derive(Debug, Serialize)]
pub struct RegionsResult {
    pub overall: BdGain,
    pub within_regions: BdGain,
}

#[derive(Debug, Serialize)]
pub struct ArcodeResult {
    pub scenario: ArcodeScenario,
    pub codec: ArcodeCodec,
    pub size: Size,
    pub fps: u32,
    pub frames: u32,
    pub adapter: String,
    /// What ships, against the baseline.
    #[serde(flatten)]
    pub gain: BdGain,
    pub error_px: ErrorPixels,
    pub control_error_px: ErrorPixels,
    pub control: ControlResult,
    pub modes: Vec<ModeResult>,
    pub regions: Option<RegionsResult>,
    pub points: Vec<ArcodePoint>,
}

impl ArcodeResult {
    pub fn title(&self) -> String {
        format!("{}, {}, {}", self.scenario.name(), self.codec.name(), self.size)
    }

    fn chart(&self) -> Chart {
        let lines = self.modes.iter().map(|each| {
            let points = self.points.iter().filter(|point| point.mode == each.mode);
            let points = points.map(ArcodePoint::overall).collect();
            ChartSeries { label: Some(each.mode.name().to_owned()), points }
        });
        let most_kbps = self.points.iter().map(|point| point.kbps).fold(1.0, f64::max);
        let qualities = || self.points.iter().map(|point| point.psnr_db);
        let worst = qualities().fold(100.0, f64::min);
        let best = qualities().fold(0.0, f64::max);
        Chart {
            title: Some(self.title()),
            // The legend stands to the right of the curves.
            x: ChartAxis { name: "kbit/s", range: 0.0..most_kbps * 1.35 },
            y: ChartAxis { name: "luma PSNR (dB)", range: (worst - 0.5)..(best + 0.5) },
            lines: lines.collect(),
        }
    }
}

/// Each result's curves of quality against bitrate, as one SVG picture.
pub fn arcode_plot(results: &[ArcodeResult]) -> Option<String> {
    let charts = results.iter().map(ArcodeResult::chart).collect();
    svg_charts(charts, results.len().clamp(1, 2), 640, 400)
}
