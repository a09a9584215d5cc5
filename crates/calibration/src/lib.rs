//! Rating a device, for a render node's start and for `doctor`.
//!
//! It draws fixed scenes through the live pipeline, and never needs a world or a network.
//!
//! ```
//! let mut battle = realmcast_calibration::Battle::new(1);
//! battle.step();
//! assert!(!battle.scene(0, protocol::Size::new(640, 360), false).actors.is_empty());
//! ```

mod battle;
mod mazes;
mod rating;
mod score;
mod siege;

pub use battle::Battle;
pub use mazes::Mazes;
pub use rating::{Capacity, calibrate, capacity};
pub use score::{MazePhase, MazeStream};
