//! All that goes into a tick, and all that comes out of one besides region frames.

use std::sync::Arc;

use content::Layout;
use protocol::{
    CharacterId, LinkId, Seat, SessionId, ZoneId,
    calls::world::{Attached, Command, Hud, Refusal, Unseated, ZoneSpec},
    input::Intent,
};
use serde::{Deserialize, Serialize};
use store::{Claimed, Save};

/// One connection's control of one session.
pub type SeatKey = (LinkId, Seat);

/// Everything from outside the rules. Recording these records the game.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct TickInput {
    pub events: Vec<Event>,
    pub inputs: Vec<PlayerInput>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct PlayerInput {
    pub seat: SeatKey,
    pub number: u16,
    pub intent: Intent,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    OpenZone {
        id: ZoneId,
        spec: ZoneSpec,
        /// Closes once it has stood empty for a while.
        temporary: bool,
        /// The spec laid out beforehand, since that takes longer than a tick.
        #[serde(skip)]
        layout: Option<Arc<Layout>>,
    },
    /// A ticket was redeemed. `session` names the session if a new one begins.
    Attach {
        seat: SeatKey,
        character: CharacterId,
        session: SessionId,
        zone: Option<ZoneId>,
    },
    /// The result of [`JournalEntry::Claim`].
    Claimed {
        character: CharacterId,
        claimed: Option<Claimed>,
    },
    Detach {
        seat: SeatKey,
        log_out: bool,
    },
    LinkClosed(LinkId),
    Command {
        seat: SeatKey,
        id: u32,
        command: Command,
    },
    /// A save with this many kills is stored.
    Committed {
        character: CharacterId,
        kills: u64,
    },
    /// A save in this epoch was refused, so the character is no longer this world's.
    Fenced {
        character: CharacterId,
        epoch: u32,
    },
    /// Whether the journal has no room. While it has none, nothing is earned and nobody enters.
    JournalFull(bool),
    RemoveTesters,
    /// Saves and ends every session.
    Close,
}

/// Work for the database, which must be done in this order.
#[derive(Clone, Debug, PartialEq)]
pub enum JournalEntry {
    Claim(CharacterId),
    Save(Save),
}

#[derive(Debug, Default)]
pub struct TickOutput {
    /// The answers to [`Event::Attach`].
    pub attached: Vec<(SeatKey, Result<Attached, Refusal>)>,
    pub huds: Vec<(SeatKey, Hud)>,
    pub unseated: Vec<(SeatKey, Unseated)>,
    pub journal: Vec<JournalEntry>,
    pub kills: u64,
}
