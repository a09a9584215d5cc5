//! The shape of the ground and what moves on it: terrain, the movement step, skill shapes, paths.
//!
//! The world and a predicting node must get the same bits from the same inputs, so nothing here
//! does I/O or keeps hidden state.

mod grid;
mod noise;
mod obstacle;
mod search;
mod shapes;
mod terrain;

pub use grid::{Grid, Tile};
pub use noise::{noise, scatter_hash};
pub use obstacle::Obstacle;
pub use search::{Progress, Search, path_length};
pub use shapes::{Cone, distance_to_segment, raised};
pub use terrain::Terrain;
