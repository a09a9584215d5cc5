//! Content packs: the files that make a game, and their loading and checking.
//!
//! A [`Pack`] that loads is whole: every reference resolves and every number is in range, so no
//! other crate checks again. Loading never reads outside the pack, and never panics on its input.

pub mod model;

mod catalog;
mod characters;
mod check;
mod color;
mod document;
mod files;
mod pack;
mod skill;
mod sound;
mod zone;

pub use catalog::{Catalog, Ref};
pub use characters::{Class, Monster};
pub use color::Color;
pub use document::{Document, Problem, Problems, decode_text, nearest};
pub use files::Files;
pub use pack::{Collider, Figure, Pack, Rules, State};
pub use skill::{Look, Shape, Skill};
pub use sound::{SAMPLE_RATE, Sound};
pub use zone::{Camp, Ground, GroundColors, Layout, Placed, Sky, Zone};
