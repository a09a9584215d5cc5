//! Skills: from the wish to use one, through cones, missiles and areas, to the hits that land.

mod areas;
mod casting;
mod hits;
mod missiles;
mod orders;

pub(crate) use areas::{Area, pulse_areas};
pub(crate) use casting::use_skills;
pub(crate) use hits::{Hits, Kills, apply_hits, tick_wounds};
pub(crate) use missiles::fly_missiles;
pub(crate) use orders::{blast, strike};
