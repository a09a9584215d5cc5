//! Chat, parties and guilds.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum SocialRequest {
    /// Speak on `nearby`, `zone`, `party` or `guild`.
    Say { channel: ChatChannel, text: String },
    /// Speak to one player, wherever they are.
    Whisper { to: String, text: String },
    /// Block a player's messages, invitations and requests to trade.
    Ignore { name: String },
    /// Lift that block.
    Unignore { name: String },
    /// Report a player to the moderators.
    Report { name: String, reason: String },
    /// The invited player accepts with [`SocialRequest::Answer`].
    InviteToParty { name: String },
    /// A party that is left with one member is disbanded.
    LeaveParty,
    /// Only the leader may.
    RemoveFromParty { name: String },
    /// Create a guild called `name`, and lead it.
    FoundGuild { name: String },
    /// The invited player accepts with [`SocialRequest::Answer`].
    InviteToGuild { name: String },
    /// Any member may, the leader included.
    LeaveGuild,
    /// Only the leader may.
    RemoveFromGuild { name: String },
    /// Answer [`SocialStatus::invitation`].
    Answer { accept: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ChatChannel {
    Nearby,
    Zone,
    Party,
    Guild,
    Whisper,
    /// The game's answer to a player.
    System,
    /// A moderator's or a script's message to many.
    Announcement,
}

/// Its text has been through [`super::sanitize_line`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct ChatMessage {
    pub channel: ChatChannel,
    /// `None` when the game or a moderator speaks.
    pub from: Option<String>,
    /// For a whisper, which both ends are shown.
    pub to: Option<String>,
    pub text: String,
}

/// A player's party, guild, ignore list and pending invitation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct SocialStatus {
    /// The player included. Empty without a party.
    pub party: Vec<Member>,
    pub guild: Option<Guild>,
    pub ignored: Vec<String>,
    pub invitation: Option<Invitation>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Member {
    pub name: String,
    pub leader: bool,
    pub online: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Guild {
    pub name: String,
    pub members: Vec<Member>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Invitation {
    pub from: String,
    /// The guild's name, or `None` for a party.
    pub guild: Option<String>,
}
