//! A stream's picture: what a player asks for, and the modes that they can be given.

mod mode;
mod settings;

pub use self::{mode::*, settings::*};
