//! The real world, replicas, bots and renderer together, in virtual time.

mod bjontegaard;
mod bots;
mod packing;
mod paths;
mod pictures;
mod replication;
