//! The role-playing game's words: what a player asks for, and what they are told.

mod command;
mod contact;
mod notice;
mod sheet;
mod social;
mod text;

pub use self::{
    command::{Command, Goods, Lot},
    contact::{Barrier, Contact, ContactRules},
    notice::Notice,
    sheet::{Attributes, Gear, HighScore, Offer, QuestProgress, Sheet, Slot, Stack, TradeView},
    social::{Channel, Company, Guild, Invitation, Line, Member, Request},
    text::{BadName, Name, inert_line},
};
