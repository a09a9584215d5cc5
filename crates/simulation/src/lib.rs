//! A real realm and real replicas in one thread and in virtual time, with faults injected by seed.
//!
//! It opens no socket or database and never sleeps, so a seed always gives the same run.
//!
//! ```
//! use protocol::{Tick, calls::world::ZoneSpec};
//! use realmcast_simulation::Simulation;
//!
//! let pack = content::Pack::bundled().into();
//! let mut simulation = Simulation::new(&pack, &ZoneSpec::named("arena"), 1, Tick(0)).unwrap();
//! let (_, seat) = simulation.enter(0, true);
//! simulation.step();
//! assert!(simulation.replicas[0].view(seat).is_some());
//! ```

mod faults;
mod network;
mod setup;
mod simulation;
mod solvers;
mod vault;

pub use faults::{FaultReport, simulate_faults};
pub use network::Faults;
pub use setup::{ZONE, entrance, opening};
pub use simulation::{Phase, Simulation};
