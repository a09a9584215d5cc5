//! The harness. A test module takes all of it with `use crate::support::*`.
//!
//! Everything blocks, and whatever a test starts ends when its value is dropped. Declare a database
//! before the realm that uses it, so that the realm stops first.

mod arguments;
mod databases;
mod engine;
mod farm;
mod files;
mod http;
mod offer;
mod pack;
mod process;
mod realm;
mod text;
mod values;
mod visitor;
mod wait;

pub(crate) use serde_json::{Value, json};

pub(crate) use self::{
    arguments::*, databases::*, engine::*, farm::*, files::*, http::*, offer::*, pack::*,
    process::*, realm::*, text::*, values::*, visitor::*, wait::*,
};
