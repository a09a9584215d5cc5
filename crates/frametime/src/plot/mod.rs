//! Charts as SVG documents.

mod box_plots;
mod chart;

pub use box_plots::svg_box_plots;
pub use chart::{Chart, ChartAxis, ChartSeries, svg_charts};
