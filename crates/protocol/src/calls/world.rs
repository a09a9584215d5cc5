//! Calls that a world process answers.

use std::{net::SocketAddr, sync::Arc};

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::{
    CharacterId, EngineId, EntityId, LinkId, PackHash, PartyId, Point, Purpose, Seat, SessionId,
    SignatureError, Signed, Tick, WalkerState, ZoneId,
    cost::TickCost,
    limits::SKILL_SLOTS,
    play::{ChatMessage, Command, Goods, HighScore, Notice, Sheet, SocialStatus, TradeView},
    ticket::{Handoff, Ticket},
};

pub const MODULE: &str = "world";

super::functions! {
    OpenLink -> Result<LinkGrant, WorldError>, public;
    Attach -> Result<Attached, WorldError>, public;
    Detach -> (), public;
    Submit -> (), public;
    AwaitNews -> Result<SeatUpdates, WorldError>, public;
    ListSessions -> Vec<SessionSummary>;
    ListZones -> Vec<crate::api::ZoneStatus>;
    Survey -> Option<Surroundings>;
    Vitals -> WorldVitals, public;
    RecentTicks -> Vec<TickCost>;
    Administer -> Result<AdminOutcome, WorldError>;
}

/// The bus key that the owner of the zone named `name` holds.
pub fn zone_key(name: &str) -> String {
    format!("zone/{name}")
}

/// Asks for a state link with fresh keys.
#[derive(Debug, Serialize, Deserialize)]
pub struct OpenLink {
    /// The caller's content pack. Frames name things by their index in it, so it must be the world's.
    pub pack: PackHash,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct LinkGrant {
    pub link: LinkId,
    /// The world's UDP socket. An unspecified IP means the one at which its bus was reached.
    pub address: SocketAddr,
    pub up_key: [u8; 32],
    pub down_key: [u8; 32],
}

/// Redeems a ticket, and makes `seat` the one connection that controls its character's session.
#[derive(Debug, Serialize, Deserialize)]
pub struct Attach {
    pub ticket: Signed<Ticket>,
    pub link: LinkId,
    pub seat: Seat,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attached {
    pub session: SessionId,
    pub character: CharacterId,
    pub name: String,
    pub class: u8,
    pub zone: ZoneId,
    pub spec: ZoneSpec,
    pub entity: EntityId,
    pub walker: WalkerState,
    pub hud: Hud,
    pub sheet: Arc<Sheet>,
}

/// With the content pack, all that is needed to lay a zone instance out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ZoneSpec {
    /// The zone's file in the pack.
    pub name: String,
    /// Replaces the file's size, for a field that is made to fit a crowd.
    pub metres: Option<f32>,
    /// Replaces the number of the file's roaming monsters.
    pub monsters: Option<u32>,
    /// Added to the file's seed.
    pub seed: u64,
}

impl ZoneSpec {
    /// The zone just as its file has it.
    pub fn named(name: &str) -> Self {
        Self { name: name.to_owned(), metres: None, monsters: None, seed: 0 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum WorldError {
    #[error("the ticket or order was refused: {0}")]
    Signature(#[from] SignatureError),
    #[error("the state link is closed, or belongs to another process")]
    NoSuchLink,
    #[error("the world runs another content pack")]
    OtherPack,
    #[error("the character does not exist")]
    NoSuchCharacter,
    #[error("the character's account is banned")]
    Banned,
    #[error("{0}")]
    Declined(Notice),
    #[error("the content pack has no class \"{0}\"")]
    NoSuchClass(String),
    #[error("the zone {0} does not exist")]
    NoSuchZone(String),
    #[error("the world has no room")]
    Full,
    #[error("the world is not available: {0}")]
    Unavailable(String),
}

/// Gives a seat up.
#[derive(Debug, Serialize, Deserialize)]
pub struct Detach {
    pub link: LinkId,
    pub seat: Seat,
    /// Ends the session now, instead of keeping it for the player's return.
    pub log_out: bool,
}

/// A command. One whose id is not above [`Hud::confirmed`] is a repeat, and is ignored.
#[derive(Debug, Serialize, Deserialize)]
pub struct Submit {
    pub link: LinkId,
    pub seat: Seat,
    pub id: u32,
    pub command: Command,
}

/// Waits, for a second at most, until the link's seats have updates.
///
/// The link's holder long-polls, so a slow one builds no queue: each seat keeps its latest HUD.
#[derive(Debug, Serialize, Deserialize)]
pub struct AwaitNews {
    pub link: LinkId,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct SeatUpdates {
    /// In the order in which they were sent. None is later than the HUDs.
    pub messages: Vec<(Seat, ServerMessage)>,
    pub huds: Vec<(Seat, Hud)>,
    /// Seats whose session another connection has taken, or that the world has ended.
    pub unseated: Vec<(Seat, DisconnectReason)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DisconnectReason {
    Replaced,
    Removed,
    /// By a moderator, or by the deletion of the character.
    Kicked,
    /// The sign-in that it was opened with has ended.
    SignedOut,
}

/// The state of a player's own character that their HUD shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hud {
    pub tick: Tick,
    pub health: u32,
    pub max_health: u32,
    /// How many of the class's skills are unlocked.
    pub skills: u8,
    /// Ticks from `tick` until another potion can be drunk.
    pub potion: u16,
    pub party: Option<PartyId>,
    /// Whether a change is still on its way to the database, and so to the [`Sheet`].
    pub saving: bool,
    /// Between a portal and [`ServerMessage::Moved`].
    pub travelling: bool,
    /// Ticks from `tick` until each slot is ready.
    pub cooldowns: [u16; SKILL_SLOTS],
    /// Ticks from `tick` until a dead character returns.
    pub respawn: Option<u16>,
    pub in_combat: bool,
    pub slowed: bool,
    pub stunned: bool,
    /// The id of the last command that was handled.
    pub confirmed: u32,
    pub notice: Option<Notice>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ListSessions;

#[derive(Debug, Serialize, Deserialize)]
pub struct ListZones;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SessionSummary {
    pub session: SessionId,
    pub name: String,
    pub zone: String,
    pub position: Vec3,
    /// The engine that controls it; `None` while it waits for its player's return.
    pub node: Option<EngineId>,
}

/// Asks where a character is, or would appear.
#[derive(Debug, Serialize, Deserialize)]
pub struct Survey {
    pub character: CharacterId,
    /// As in its [`Ticket`].
    pub zone: Option<ZoneId>,
    /// The name of the zone in which it was saved, and where.
    pub saved: Option<(String, Point)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Surroundings {
    pub zone: ZoneId,
    pub position: Vec3,
    /// Characters within [`crate::cost::CROWD_METRES`].
    pub crowd: u16,
}

/// Asks what the ticks of the last minute cost.
#[derive(Debug, Serialize, Deserialize)]
pub struct RecentTicks;

/// Asks how the world has been doing since the tick `after`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Vitals {
    pub after: Option<Tick>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WorldVitals {
    /// Drawn anew each time that a world starts. Numbers from different runs cannot be compared.
    pub run: u64,
    /// Real time since then, by the world's clock.
    pub uptime_seconds: f64,
    pub tick: Tick,
    /// Whether a player has lately been refused an instance for want of room.
    pub lacks_instances: bool,
    /// The work of each tick after the one asked for, as far back as the world remembers.
    pub tick_ms: Vec<f32>,
    /// Ticks since the start that ended after the next was due.
    pub late_ticks: u64,
    pub process_cpu_seconds: f64,
    pub process_memory_bytes: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Administer(pub Signed<AdminOrder>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum AdminOrder {
    /// Opens an instance, which closes once it has stood empty for a while.
    OpenZone(ZoneSpec),
    /// Ends the sessions of all characters that load tests made.
    RemoveTesters,
    /// Shows a message to every player.
    Announce(String),
    /// Is done when what it changed is stored. The character need not be playing.
    Act(CharacterId, ModeratorAction),
}

/// What a moderator does to one character.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ModeratorAction {
    /// Ends its session.
    Kick,
    /// Ends its stream, because the sign-in that it was opened with has ended. With `keeps_session`
    /// the session waits as for a lost connection, since the same player has a new token.
    SignOut { keeps_session: bool },
    /// Has the social module read the character's profile, with any mute, from the database again.
    Recheck,
    /// Without a position, or with one that cannot be stood on, to where players arrive.
    Teleport { zone: String, position: Option<Point> },
    /// Gives it gold, items and experience.
    Grant { goods: Goods, experience: u64 },
}

impl Purpose for AdminOrder {
    const NAME: &str = "admin";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AdminOutcome {
    Opened(ZoneId),
    Done,
}

/// What the world sends a player besides their [`Hud`]. Recordings hold these, by their serde names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ServerMessage {
    /// The character is in another zone now.
    Moved(Box<Attached>),
    /// The character is in a zone that another world runs. This seat is of no more use.
    #[serde(rename = "Crossing")]
    Handoff(Box<Handoff>),
    Sheet(Arc<Sheet>),
    Trade(Option<Arc<TradeView>>),
    #[serde(rename = "Company")]
    Social(Arc<SocialStatus>),
    #[serde(rename = "Line")]
    Chat(Arc<ChatMessage>),
    /// The leaderboard of the zone that the character is in, as it is stored.
    HighScores(Arc<[HighScore]>),
}

impl ServerMessage {
    /// Whether this makes `earlier` obsolete.
    pub fn supersedes(&self, earlier: &Self) -> bool {
        !matches!(self, Self::Chat(_))
            && std::mem::discriminant(self) == std::mem::discriminant(earlier)
    }
}
