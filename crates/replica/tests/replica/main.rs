//! A replica by itself, in virtual time. The tests play the world, and write its datagrams.

mod harness;
mod interest;
mod interpolation;
mod loss;
mod malformed;
mod prediction;
mod replication;
