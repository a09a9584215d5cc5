//! Walkable surfaces, the movement step, paths and sight.
//!
//! A zone's terrain and solids are [baked](bake) into a tiled navigation mesh, which a [`Space`]
//! then answers questions about. The world and a predicting node must get the same bits from the
//! same inputs, so nothing here does I/O, and no answer depends on which tiles were unpacked before.
//!
//! ```
//! use glam::{Quat, Vec2, Vec3};
//! use realmcast_navigation::*;
//!
//! let pillar = CollisionShape::prism(Footprint::circle(Vec2::ZERO, 1.0), 4.0);
//! let settings = SpaceSettings { shapes: vec![Some(pillar.into())], ..SpaceSettings::flat(32.0) };
//! let position = Vec3::new(16.0, 0.0, 16.0);
//! let placed = [Placement { shape: 0, position, rotation: Quat::IDENTITY, scale: 1.0 }];
//! let source = BakeSource { height: &|_| 0.0, solids: &|_, _| placed.to_vec() };
//! let space = bake(settings, &source, &|_| {})?;
//!
//! let [north, south] = [10.0, 22.0].map(|z| space.locate(Vec3::new(16.0, 0.0, z)).unwrap());
//! assert!(!space.is_in_sight(north.position(), south.position()));
//! assert!(space.route(&north, &south).unwrap().len() > 2);
//! # Ok::<(), BakeError>(())
//! ```

mod agent;
mod bake;
mod flight;
mod foothold;
mod footprint;
mod grid;
mod heights;
mod locate;
mod movement;
mod noise;
mod occupancy;
mod outline;
mod rays;
mod route;
mod search;
mod shapes;
mod solid;
mod space;
mod tile;
mod trace;
mod walker;
mod walking;

pub use agent::Agent;
pub use bake::{BakeError, BakeSource, bake};
pub use footprint::Footprint;
pub use grid::TILE_METRES;
pub use heights::{HeightGrid, square_surface};
pub use noise::{noise, scatter_hash};
pub use outline::FloorPolygon;
pub use rays::{EYE_METRES, RayHit};
pub use route::{Route, RouteSearch};
pub use search::{Graph, GraphStep, PathSearch, SearchProgress};
pub use shapes::{Cone, at_height, distance_to_segment};
pub use solid::{CollisionShape, Placement};
pub use space::{Space, SpaceSettings, TerrainSettings};
pub use walker::Walker;
