//! The render nodes, their sessions' costs, and who goes where.
//!
//! Nothing here waits or does I/O. All of its state is rebuilt from the nodes' next reports and the
//! coordinator's next snapshot.

mod admission;
mod describe;
mod governor;
mod history;
mod loads;
mod moves;
mod node;
mod overload;
mod records;
mod reservations;
mod state;
#[cfg(test)]
mod tests;

pub use self::{
    admission::JoinRequest,
    loads::room_when_idle,
    node::Reservation,
    state::{Fleet, NodeLoss},
};
pub(crate) use self::{
    admission::NodeCapacity,
    describe::{rates, summarise},
    moves::SessionMove,
};
