//! The one check on every way in which a player reaches another: chat, a whisper, an invitation, a
//! request to trade, or what a script says for them.

use serde::{Deserialize, Serialize};

use crate::CharacterId;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ContactRules {
    pub is_muted: bool,
    pub ignored: Vec<CharacterId>,
}

/// One of the two players.
#[derive(Clone, Copy)]
pub struct Contact<'a> {
    pub character: CharacterId,
    pub rules: &'a ContactRules,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContactBlock {
    /// The sender is muted.
    Muted,
    /// The receiver ignores the sender.
    Ignored,
    /// The sender ignores the receiver, who therefore could not answer.
    Ignoring,
}

impl Contact<'_> {
    /// Whether `listener` gets a message that this player says to many.
    pub fn is_heard_by(self, listener: Self) -> Result<(), ContactBlock> {
        if self.rules.is_muted {
            Err(ContactBlock::Muted)
        } else if listener.rules.ignored.contains(&self.character) {
            Err(ContactBlock::Ignored)
        } else {
            Ok(())
        }
    }

    /// Whether this player may send `other` something that expects an answer.
    pub fn may_contact(self, other: Self) -> Result<(), ContactBlock> {
        self.is_heard_by(other)?;
        let is_ignoring = self.rules.ignored.contains(&other.character);
        if is_ignoring { Err(ContactBlock::Ignoring) } else { Ok(()) }
    }
}
