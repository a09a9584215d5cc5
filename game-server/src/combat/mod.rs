//! Skills: from the wish to use one, through cones, missiles and areas, to the blows that land.

mod areas;
mod blows;
mod casting;
mod missiles;
mod orders;

pub(crate) use areas::{Area, pulse_areas};
pub(crate) use blows::{Blows, Kills, fester, land_blows};
pub(crate) use casting::use_skills;
pub(crate) use missiles::fly_missiles;
pub(crate) use orders::{blast, strike};
