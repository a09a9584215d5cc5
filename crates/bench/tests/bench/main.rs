//! The benchmarks, the pictures of their scenes, and every parser under fuzzing.

mod bjontegaard;
mod canvas;
mod crowds;
mod fuzz;
mod landscapes;
mod levels;
mod materials;
mod maze;
mod packing;
mod paths;
mod pictures;
mod quad;
mod samples;
