//! The harness. A test module takes all of it with `use crate::support::*`.
//!
//! Everything blocks, and whatever a test starts ends when its value is dropped. Declare a database
//! before the realm that uses it, so that the realm stops first.

mod arguments;
pub(crate) mod certificates;
mod client;
mod databases;
mod engine;
mod farm;
pub(crate) mod ffmpeg;
pub(crate) mod figures;
mod files;
mod fixtures;
pub(crate) mod gltf;
mod http;
pub(crate) mod isolation;
pub(crate) mod kubelet;
pub(crate) mod kubernetes;
pub(crate) mod lists;
pub(crate) mod nvidia;
mod offer;
mod openapi;
pub(crate) mod ops_tools;
mod pack;
pub(crate) mod pgbouncer;
mod process;
mod realm;
pub(crate) mod shared_fixture;
pub(crate) mod tap;
mod text;
mod values;
mod visitor;
mod wait;

pub(crate) use serde_json::{Value, json};

pub(crate) use self::{
    arguments::*, client::*, databases::*, engine::*, farm::*, files::*, fixtures::*, http::*,
    offer::*, openapi::*, pack::*, process::*, realm::*, text::*, values::*, visitor::*, wait::*,
};
