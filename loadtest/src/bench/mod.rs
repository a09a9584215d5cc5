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

pub use self::{
    arcode::{
        ArcodeCase, ArcodeCodec, ArcodeMode, ArcodePoint, ArcodeResult, ArcodeScenario,
        ControlResult, Effort, ErrorPixels, Gain, ModeResult, RegionsResult, Trial, arcode,
        arcode_plot,
    },
    battle::Battle,
    bjontegaard::{Fit, RatePoint, bd_psnr_db, bd_rate_percent},
    bus::{BusResult, bus},
    calibration::{Capacity, calibrate, capacity},
    fleet::{Demand, DemandError, FleetCase, FleetResult, fleet},
    maze::{Architectures, MazeCase, MazeResult, Mazes, Spread, maze, maze_chart, maze_score},
    pack::{
        PackResult, Percentiles, PlacementTime, Rule, RuleResult, Score, Sources, SourcesError,
        pack, pack_chart, placement_time,
    },
    paths::{Paths, paths},
    physics::{
        BodyShape, EdgeFigures, LocalFigures, PhysicsCase, PhysicsError, PhysicsResult, PhysicsRig,
        physics, physics_chart, physics_csv,
    },
    render::{RenderCase, RenderResult, render},
    world::{Spacing, WorldCase, WorldResult, world},
};

/// To three decimals, for a result that people read.
fn rounded(value: f64) -> f64 {
    (value * 1000.0).round() / 1000.0
}
