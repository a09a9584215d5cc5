//! How long frames take: statistics, the classification that follows from them, and readers for
//! the files that capture tools save.
//!
//! A reader must never guess in silence. However a file was saved, it gives the same times or an
//! error that names the cause, and it notes whatever it chose or left out.
//!
//! ```
//! use realmcast_frametime::{Capture, Statistics};
//!
//! let capture = Capture::from_bytes("run.csv", b"frame_ms\n16\n17\n18\n", None).unwrap();
//! let statistics = Statistics::of(&capture.frame_ms).unwrap();
//!
//! assert_eq!(statistics.p50_ms, 17.0);
//! ```

pub mod plot;

mod box_plot;
mod capture;
mod classification;
mod statistics;

pub use box_plot::{LabelledStatistics, text_box_plots};
pub use capture::{Capture, CaptureError};
pub use classification::{Architecture, Classification, QualitySetting, Variability};
pub use statistics::{Statistics, correlation};
