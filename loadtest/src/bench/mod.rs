//! Benchmarks that need no server.

mod arcode;
mod battle;
mod bjontegaard;
mod fleet;
mod pack;
mod paths;
mod render;
mod world;

pub use arcode::{
    ArcodeCase, ArcodeCodec, ArcodeMode, ArcodePoint, ArcodeResult, ArcodeScenario, ControlResult,
    Effort, ErrorPixels, Gain, ModeResult, RegionsResult, Trial, arcode, arcode_plot,
};
pub use battle::Battle;
pub use bjontegaard::{Fit, RatePoint, bd_psnr_db, bd_rate_percent};
pub use pack::{
    PackResult, Percentiles, PlacementTime, Rule, RuleResult, Score, Sources, SourcesError, pack,
    pack_chart, placement_time,
};
pub use paths::{Paths, paths};
pub use render::{RenderCase, RenderResult, render};
pub use world::{Spacing, WorldCase, WorldResult, world};

/// To three decimals, for a result that people read.
fn rounded(value: f64) -> f64 {
    (value * 1000.0).round() / 1000.0
}

pub use fleet::{Demand, DemandError, FleetCase, FleetResult, fleet};
