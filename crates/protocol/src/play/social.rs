//! Chat, parties and guilds.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum SocialRequest {
    /// Speak on `nearby`, `zone`, `party` or `guild`.
    Say {
        channel: ChatChannel,
        text: String,
    },
    Whisper {
        to: String,
        text: String,
    },
    Ignore {
        name: String,
    },
    Unignore {
        name: String,
    },
    /// Tell the game masters about a player.
    Report {
        name: String,
        reason: String,
    },
    InviteToParty {
        name: String,
    },
    LeaveParty,
    RemoveFromParty {
        name: String,
    },
    FoundGuild {
        name: String,
    },
    InviteToGuild {
        name: String,
    },
    LeaveGuild,
    RemoveFromGuild {
        name: String,
    },
    /// Answer [`SocialStatus::invitation`].
    Answer {
        accept: bool,
    },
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
    /// A game master's word to everyone.
    Announcement,
}

/// One line of chat. Its text has been through [`super::sanitize_line`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct ChatMessage {
    pub channel: ChatChannel,
    /// `None` when the game or a game master speaks.
    pub from: Option<String>,
    /// For a whisper, which both ends are shown.
    pub to: Option<String>,
    pub text: String,
}

/// Whom a player keeps company with.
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
