//! The shape of the ground and what moves on it: terrain, the movement step, skill shapes, paths.
//!
//! The world and a predicting node must get the same bits from the same inputs, so nothing here
//! does I/O or keeps hidden state.
//!
//! ```
//! use glam::Vec2;
//! use realmcast_navigation::{Obstacle, Terrain};
//!
//! let tree = Vec2::new(16.0, 16.0);
//! let terrain = Terrain::new(32.0, &[Obstacle::circle(tree, 1.0)]);
//! let start = Vec2::new(16.0, 10.0);
//!
//! assert!(!terrain.is_free(tree));
//! assert!(terrain.step(start, Vec2::Y, 5.0).y > start.y);
//! ```

mod grid;
mod noise;
mod obstacle;
mod search;
mod shapes;
mod terrain;

pub use grid::{NavGrid, Tile};
pub use noise::{noise, scatter_hash};
pub use obstacle::Obstacle;
pub use search::{PathSearch, SearchProgress, path_length};
pub use shapes::{Cone, at_height, distance_to_segment};
pub use terrain::Terrain;
