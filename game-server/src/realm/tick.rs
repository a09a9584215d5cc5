//! All that goes into a tick, and all that comes out of one besides region frames.

use std::sync::Arc;

use content::ZoneLayout;
use protocol::{
    CharacterId, LinkId, SessionId, ZoneId,
    calls::{
        social::{SocialEvent, SocialUpdate},
        world::{
            Attached, DisconnectReason, Hud, ModeratorAction, ServerMessage, WorldError, ZoneSpec,
        },
    },
    physics::{PhysicsChanges, StepResult},
    play::{Command, HighScore, Notice},
    script::{Hooks, ScriptEffects, ScriptEvent, ScriptOrder},
};
use serde::{Deserialize, Serialize};
use store::{CharacterSave, ClaimedCharacter, JournalWrite};

use crate::sim::players::{PlayerInput, SeatKey};

/// Everything from outside the rules. Recording these records the game.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct TickInput {
    pub events: Vec<Event>,
    pub inputs: Vec<PlayerInput>,
}

#[derive(Debug, Serialize, Deserialize)]
#[allow(clippy::large_enum_variant, reason = "a tick has few events")]
pub enum Event {
    OpenZone {
        id: ZoneId,
        spec: ZoneSpec,
        /// A load test's field: only a ticket leads in, and it closes after standing empty.
        temporary: bool,
        /// The spec laid out beforehand, since that takes longer than a tick.
        #[serde(skip)]
        layout: Option<Arc<ZoneLayout>>,
    },
    /// A ticket was redeemed. `session` names the session if a new one begins.
    Attach {
        seat: SeatKey,
        character: CharacterId,
        session: SessionId,
        zone: Option<ZoneId>,
    },
    /// The same, for a session that another world has let go.
    Resume {
        seat: SeatKey,
        character: CharacterId,
        session: SessionId,
        last_command: u32,
    },
    /// Gives a session to another seat, if it is still here.
    Reseat {
        seat: SeatKey,
        character: CharacterId,
        session: SessionId,
    },
    /// Whether this world runs a zone. Until it is told otherwise, it runs them all.
    Host {
        zone: String,
        is_here: bool,
    },
    /// Gives up every zone, and sends every session on.
    Evacuate,
    /// The result of [`JournalEntry::Claim`].
    Claimed {
        character: CharacterId,
        claimed: Option<ClaimedCharacter>,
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
    /// The save with this epoch and sequence is stored, and so is each before it.
    Committed {
        character: CharacterId,
        revision: (u32, u32),
    },
    /// A save in this epoch was refused, so the character is no longer this world's.
    Fenced {
        character: CharacterId,
        epoch: u32,
    },
    Saving(JournalHealth),
    /// From the social module.
    #[serde(rename = "Ruling")]
    Social(SocialUpdate),
    Announce(String),
    /// What the scripts are to be shown from now on.
    Hooks(Arc<Hooks>),
    Script(ScriptEffects),
    /// As recordings of the first release hold each of a script's orders.
    Order(ScriptOrder),
    /// A moderator's action, answered in [`TickOutput::acted`] under the number `order`.
    Act {
        order: u64,
        character: CharacterId,
        act: ModeratorAction,
    },
    /// What physics has made of [`TickOutput::physics`] since its last result.
    Bodies {
        zone: ZoneId,
        result: StepResult,
    },
    /// The answer to [`JournalEntry::Score`].
    HighScores {
        zone: String,
        best: Arc<[HighScore]>,
    },
    RemoveTesters,
    /// Saves and ends every session.
    Close,
}

/// How the journal is doing. Movement and combat go on regardless.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum JournalHealth {
    Well,
    /// The database is not taking commits. Nothing changes hands, and nobody changes zones.
    Stalled,
    /// There is no room either. Nothing is earned, and nobody enters.
    Full,
}

impl JournalHealth {
    pub(super) fn check_transfer(self) -> Result<(), Notice> {
        if self == Self::Well { Ok(()) } else { Err(Notice::Stalled) }
    }
}

/// Work for the database. The entries of any one character take effect in their order.
#[derive(Clone, Debug, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "nearly all entries are writes")]
pub enum JournalEntry {
    /// Loads a character, and raises its epoch so that no earlier holder can save it.
    Claim(CharacterId),
    Write(JournalWrite),
    /// Enters a result in a zone's leaderboard, if there is one to enter, and reads that.
    Score {
        zone: String,
        score: Option<store::ScoreSubmission>,
    },
}

#[derive(Debug, Default)]
pub struct TickOutput {
    /// The answers to [`Event::Attach`].
    pub attached: Vec<(SeatKey, Result<Attached, WorldError>)>,
    pub messages: Vec<(SeatKey, ServerMessage)>,
    pub huds: Vec<(SeatKey, Hud)>,
    pub unseated: Vec<(SeatKey, DisconnectReason)>,
    pub journal: Vec<JournalEntry>,
    /// Their last saves are in the journal, this tick's included.
    pub departures: Vec<Departure>,
    /// For the social module.
    pub social_events: Vec<SocialEvent>,
    /// The answers to [`Event::Act`]. What an act changed is in this tick's journal.
    pub acted: Vec<(u64, Result<(), WorldError>)>,
    /// For physics: one for each zone whose mode has any.
    pub physics: Vec<(ZoneId, PhysicsChanges)>,
    /// For the scripts.
    pub script_events: Vec<ScriptEvent>,
    pub kills: u64,
    /// Players who have newly found no room for an instance of their own.
    pub refused_instances: u64,
}

impl TickOutput {
    pub fn saves(&self) -> impl Iterator<Item = &CharacterSave> {
        self.journal.iter().flat_map(|entry| match entry {
            JournalEntry::Write(write) => write.saves(),
            JournalEntry::Claim(_) | JournalEntry::Score { .. } => &[],
        })
    }

    /// What a database that never fails would say to these saves, for a realm that has none.
    pub fn answers(&self) -> Vec<Event> {
        self.saves().map(Event::committed).collect()
    }

    /// Refuses a seat that is waiting to be attached.
    pub(super) fn turn_away(&mut self, seat: SeatKey, why: &str) {
        self.attached.push((seat, Err(WorldError::Unavailable(why.into()))));
    }

    pub(super) fn save(&mut self, save: Option<CharacterSave>) {
        self.journal.extend(save.map(|save| JournalEntry::Write(JournalWrite::Save(save))));
    }
}

impl Event {
    pub(crate) fn committed(save: &CharacterSave) -> Self {
        Self::Committed { character: save.character, revision: (save.epoch, save.sequence) }
    }
}

/// A session that has ended here, to go on wherever its zone is run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Departure {
    pub seat: SeatKey,
    pub character: CharacterId,
    pub session: SessionId,
    pub last_command: u32,
    pub zone: String,
}
