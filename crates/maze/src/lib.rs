//! The Lantern Maze: an arcade game, and an example of a game mode.
//!
//! The binary gives [`rules()`] to the world and [`view()`] to render nodes, and neither may import this
//! crate. The two halves share only a [`MazeState`], which the engine carries as bytes. A pack's
//! `[maze]` table is read by `content`, so that a pack can be checked without any rules.
//!
//! ```
//! # use std::sync::Arc;
//! # use content::{Pack, ZoneLayout};
//! # use protocol::calls::world::ZoneSpec;
//! let pack = Arc::new(Pack::bundled());
//! let zone = |name| Arc::new(ZoneLayout::new(&pack, &ZoneSpec::named(name)).unwrap());
//!
//! assert!(realmcast_maze::rules(&zone("maze")).is_some_and(|mode| !mode.is_predicted()));
//! assert!(realmcast_maze::rules(&zone("vale")).is_none());
//! ```

mod rules;
mod scene;
mod state;
mod view;

pub use self::{
    rules::{AGAIN, LEAVE, rules},
    scene::compose_mazes,
    state::{GhostMode, MazeHud, MazeState, Phase, Piece},
    view::view,
};
