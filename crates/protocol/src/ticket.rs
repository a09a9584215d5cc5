//! Tickets, by which a render node or a bot takes control of a character.

use serde::{Deserialize, Serialize};

use crate::{CharacterId, EngineId, LoginId, Purpose, SessionId, Signed, ZoneId};

/// Permission for one engine to control one character. It works once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ticket {
    pub character: CharacterId,
    pub node: EngineId,
    /// A load test's field. Players go where they were saved.
    pub zone: Option<ZoneId>,
    pub kind: TicketKind,
    /// The sign-in that asked for it, with which its stream ends. `None` for a bot, and for a session
    /// that only continues elsewhere.
    pub login: Option<LoginId>,
}

impl Purpose for Ticket {
    const NAME: &str = "ticket";
}

/// What a ticket does about the character's session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TicketKind {
    /// Takes it over, or begins one.
    Join,
    /// Takes this one over in a migration to another render node. It is refused if it has ended here.
    Move(SessionId),
    /// Continues one that another world has handed off.
    Handoff { session: SessionId, last_command: u32 },
}

/// Where a session continues after a zone hand-off.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Handoff {
    pub world: EngineId,
    pub ticket: Signed<Ticket>,
}
