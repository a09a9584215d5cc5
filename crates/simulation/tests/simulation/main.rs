//! The real world, replicas, bots and views together, in virtual time.

mod adventure;
mod bodies;
mod bots;
mod far_ring;
mod faults;
mod levels;
mod market;
mod maze;
mod replication;
mod tickets;
mod view;
