//! The benchmarks, the pictures of their scenes, and every parser under fuzzing.

mod bjontegaard;
mod fuzz;
mod levels;
mod maze;
mod packing;
mod paths;
mod pictures;
mod samples;
