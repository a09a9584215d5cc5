//! The realm's control plane: the web pages, the HTTP API, accounts, moderation, and the placement,
//! migration and scaling of players' views.
//!
//! An orchestrator must never carry game traffic. Streams go on without it, and all that it knows of
//! the fleet comes back with the nodes' next reports.
//!
//! Imports run one way: `http` and `tasks` use `state`, which holds the parts (`admission`, `packs`,
//! `accounts`, [`scaling`]). Those use `fleet`, and that uses [`placement`], which is pure:
//!
//! ```
//! use realmcast_orchestrator::placement::{Risk, pack};
//!
//! // Milliseconds of GPU time in each frame. The first two sessions spike together.
//! let sessions = [[20.0_f32, 5.0], [20.0, 5.0], [5.0, 20.0], [5.0, 20.0]];
//! let plan = pack(&sessions, 33.3, Risk::default());
//!
//! assert_eq!(plan.devices, [[0, 2], [1, 3]]);
//! assert_eq!(plan.devices_by_peak, 4);
//! ```

pub mod placement;
pub mod scaling;

mod accounts;
mod admission;
mod clock;
mod fleet;
mod http;
mod listener;
mod monitoring;
mod packs;
mod rate_limit;
mod role_lease;
mod settings;
mod startup;
mod state;
mod storage_calls;
mod tasks;

pub use self::{
    fleet::{Fleet, JoinRequest, NodeLoss, Reservation, room_when_idle},
    listener::{CertificateError, HttpListener, TlsCertificate},
    role_lease::{ExclusiveRole, HeldRole, LeaseDecision, LeaseWatcher, RoleError},
    settings::{OrchestratorSettings, StartError, TurnRelays},
    startup::start,
    storage_calls::serve_script_store,
};
