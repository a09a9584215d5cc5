//! The role-playing game's words: what a player asks for, and what they are told.

mod command;
mod company;
mod contact;
mod notice;
mod sheet;
mod text;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::{
    command::{Command, Goods, Lot},
    company::{Channel, Company, Guild, Invitation, Line, Member, Request},
    contact::{Barrier, Contact, ContactRules},
    notice::Notice,
    sheet::{Attributes, Gear, HighScore, Offer, QuestProgress, Sheet, Slot, Stack, TradeView},
    text::{BadName, Name, inert_line},
};
use crate::calls::world::Attached;

/// What a player is told besides their [`crate::calls::world::Hud`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Word {
    /// The character is in another zone now.
    Moved(Box<Attached>),
    /// The character is in a zone that another world runs. This seat is of no more use.
    Crossing(Box<crate::calls::world::Crossing>),
    Sheet(Arc<Sheet>),
    Trade(Option<Arc<TradeView>>),
    Company(Arc<Company>),
    Line(Arc<Line>),
    /// The leaderboard of the zone that the character is in, as it is stored.
    HighScores(Arc<[HighScore]>),
}

impl Word {
    /// Whether someone who hears this has no more need of `earlier`.
    pub fn outdates(&self, earlier: &Self) -> bool {
        !matches!(self, Self::Line(_))
            && std::mem::discriminant(self) == std::mem::discriminant(earlier)
    }
}
