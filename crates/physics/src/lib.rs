//! Rigid bodies, stepped inside the world or offloaded to a service on the bus (the "edge").
//!
//! ```text
//! tick ──▶ PhysicsClient ──▶ Stepper (a thread a zone) ──▶ Scene
//!                              └─ bus ─▶ PhysicsService (a thread a zone) ──▶ Scene
//! ```
//!
//! The world keeps a mirror of every body, from which either backend can start at any step. Nothing
//! here may make the tick wait, and the rules never learn which backend gave a result.
//!
//! ```
//! use glam::Vec3;
//! use protocol::physics::{Body, BodyId, PhysicsChanges, Pose, Shape, StaticGeometry};
//!
//! let mut stepper = realmcast_physics::Stepper::local(StaticGeometry::flat(32.0).into()).unwrap();
//! let ball = Body::new(BodyId(1), Shape::Ball { radius: 0.5 }, Pose::upright(Vec3::splat(9.0)));
//! stepper.step(PhysicsChanges { add: vec![ball], ..PhysicsChanges::default() });
//!
//! let (_, pose) = stepper.step(PhysicsChanges::default()).stepped.moved[0];
//! assert!(pose.position().y < 9.0);
//! ```

mod client;
mod colliders;
mod compression;
mod edge;
mod input;
mod mirror;
mod policy;
mod report;
mod scene;
mod service;
mod stepper;
#[cfg(test)]
mod tests;
mod validate;

pub use client::PhysicsClient;
pub use edge::StepCost;
pub use policy::PhysicsMode;
pub use service::PhysicsService;
pub use stepper::{PhysicsSettings, StepOutcome, Stepper};
pub use validate::InputError;
