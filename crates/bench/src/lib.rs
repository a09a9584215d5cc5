//! The benchmarks of `realmcast bench`. They run the product's own code, and need no server.
//!
//! Nothing that a realm runs may depend on this crate.
//!
//! ```
//! use realmcast_bench::{Fit, bd_rate_percent};
//!
//! let anchor = [(1000.0, 30.0), (2000.0, 33.0), (4000.0, 36.0)];
//! let test = anchor.map(|(kbps, psnr_db)| (kbps / 2.0, psnr_db));
//! assert_eq!(bd_rate_percent(&anchor, &test, Fit::Pchip).map(f64::round), Some(-50.0));
//! ```

mod arcode;
mod bjontegaard;
mod bus;
mod device;
mod figures;
mod fleet;
mod maze;
mod pack;
mod paths;
mod physics;
mod render;
mod world;

pub use self::{
    arcode::{
        ArcodeCase, ArcodeCodec, ArcodeEffort, ArcodeMode, ArcodePoint, ArcodeResult,
        ArcodeScenario, BdGain, ControlResult, ControlTrial, ErrorPixels, ModeResult,
        RegionsResult, arcode, arcode_plot,
    },
    bjontegaard::{Fit, RatePoint, bd_psnr_db, bd_rate_percent},
    bus::{BusResult, bus},
    fleet::{DemandCurve, DemandError, FleetCase, FleetResult, fleet},
    maze::{Architectures, FrameTimeSummary, MazeCase, MazeResult, maze, maze_chart, maze_score},
    pack::{
        FrameSources, FrameSourcesError, PackResult, PackingRule, PackingScore, Percentiles,
        PlacementTime, RuleResult, pack, pack_chart, placement_time,
    },
    paths::{PathsResult, paths},
    physics::{
        BodyShape, EdgeMeans, LocalMeans, PhysicsCase, PhysicsError, PhysicsResult, PhysicsRig,
        physics, physics_chart, physics_csv,
    },
    render::{RenderCase, RenderResult, RenderScenario, render},
    world::{Spacing, WorldCase, WorldResult, world},
};
