//! The long-running commands. Each starts a `process::Process`, and gives it services to run.

pub(crate) mod engine;
pub(crate) mod orchestrator;
pub(crate) mod physics;
pub(crate) mod render;
pub(crate) mod serve;
pub(crate) mod world;

mod bots;
mod folder_lock;
mod ingress;
mod join;
mod process;
mod scaler;
mod services;
