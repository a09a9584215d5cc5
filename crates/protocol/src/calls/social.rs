//! Calls that the module for chat, parties and guilds answers.

use serde::{Deserialize, Serialize};

use crate::{
    CharacterId, PartyId,
    calls::world::ServerMessage,
    play::{ContactRules, SocialRequest},
};

pub const MODULE: &str = "company";

super::functions! {
    SubmitEvents -> ();
    AwaitUpdates -> Vec<SocialUpdate>;
    ForgetCharacters -> (), repeatable;
}

/// What has happened in the caller's world, in order.
#[derive(Debug, Serialize, Deserialize)]
pub struct SubmitEvents(pub Vec<SocialEvent>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SocialEvent {
    /// A connection has taken a character, or a moderator has changed what it may do. Its player is
    /// sent their whole [`crate::play::SocialStatus`] again.
    Present { character: CharacterId, name: String },
    /// The character's session in this world is over.
    Left(CharacterId),
    /// A party that an earlier run of the module formed.
    Remembered { party: PartyId, members: Vec<CharacterId> },
    /// `audience` is who can hear a message on `nearby` or `zone`, the speaker included.
    Asked { character: CharacterId, request: SocialRequest, audience: Vec<CharacterId> },
}

/// These characters have been deleted.
#[derive(Debug, Serialize, Deserialize)]
pub struct ForgetCharacters(pub Vec<CharacterId>);

/// Waits, for a second at most, until there are updates for the caller's world.
#[derive(Debug, Serialize, Deserialize)]
pub struct AwaitUpdates;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SocialUpdate {
    /// The module knows nothing of the caller's world, which is to name its players and parties.
    Introduce,
    Tell {
        to: Vec<CharacterId>,
        #[serde(rename = "word")]
        message: ServerMessage,
    },
    /// A player's mute, or whom they ignore, as it stands now.
    Contact { character: CharacterId, rules: ContactRules },
    /// A party's members, those who are away included. With none, it is over.
    Party { party: PartyId, members: Vec<CharacterId> },
}
