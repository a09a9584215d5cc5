//! A real realm and real replicas in one thread and in virtual time, with faults injected by seed.
//!
//! It opens no socket or database and never sleeps, so a seed always gives the same run.
//!
//! ```
//! use protocol::{Tick, calls::world::ZoneSpec};
//! use realmcast_simulation::Simulation;
//!
//! let pack = std::sync::Arc::new(content::Pack::bundled());
//! let mut simulation = Simulation::new(&pack, &ZoneSpec::named("arena"), 1, Tick(0)).unwrap();
//! let (_, seat) = simulation.enter(0, true);
//! simulation.step();
//! assert!(simulation.replicas[0].at_seat(seat).is_some());
//! ```

mod faults;
mod memory_store;
mod network;
mod setup;
mod simulation;

pub use faults::{FaultReport, simulate_faults};
pub use network::NetworkFaults;
pub use setup::{ZONE, open_zone_event};
pub use simulation::{Simulation, StepPhase};
