//! Rigid bodies, stepped inside the world or by a service on the bus.
//!
//! ```text
//! tick ──▶ Client ──▶ a thread for each zone: Stepper ──▶ Scene
//!                                               └─ bus ─▶ Service ──▶ a thread for each: Scene
//! ```
//!
//! The world's side keeps a ledger of every body, from which either home can start at any step.
//! Nothing here may make the tick wait, and the rules never learn which home gave a result.

mod check;
mod client;
mod compression;
mod edge;
mod ledger;
mod order;
mod policy;
mod report;
mod scene;
mod service;
mod solids;
mod stepper;
#[cfg(test)]
mod tests;

pub use check::Refusal;
pub use client::Client;
pub use policy::Home;
pub use service::Service;
pub use stepper::{Outcome, PhysicsSettings, StepCost, Stepper};
