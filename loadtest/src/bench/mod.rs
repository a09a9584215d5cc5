//! Benchmarks that need no server.

mod arcode;
mod battle;
mod bjontegaard;
mod bus;
mod calibration;
mod fleet;
mod maze;
mod pack;
mod paths;
mod physics;
mod render;
mod world;

pub use self::bus::{BusResult, bus};
pub use self::physics::{
    BodyShape, EdgeFigures, LocalFigures, PhysicsCase, PhysicsError, PhysicsResult, PhysicsRig,
    physics, physics_chart, physics_csv,
};
pub use arcode::{
    ArcodeCase, ArcodeCodec, ArcodeMode, ArcodePoint, ArcodeResult, ArcodeScenario, ControlResult,
    Effort, ErrorPixels, Gain, ModeResult, RegionsResult, Trial, arcode, arcode_plot,
};
pub use battle::Battle;
pub use bjontegaard::{Fit, RatePoint, bd_psnr_db, bd_rate_percent};
pub use calibration::{Capacity, calibrate, capacity};
pub use fleet::{Demand, DemandError, FleetCase, FleetResult, fleet};
pub use maze::{Architectures, MazeCase, MazeResult, Mazes, Spread, maze, maze_chart, maze_score};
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
