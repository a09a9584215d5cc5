//! The role-playing game's messages: what a player asks for, and what they are sent.

mod command;
mod contact;
mod notice;
mod sheet;
mod social;
mod text;

pub use self::{
    command::{Command, Goods, Lot},
    contact::{Contact, ContactBlock, ContactRules},
    notice::Notice,
    sheet::{Attributes, Gear, HighScore, Offer, QuestProgress, Sheet, Slot, Stack, TradeView},
    social::{ChatChannel, ChatMessage, Guild, Invitation, Member, SocialRequest, SocialStatus},
    text::{BadName, Name, sanitize_line},
};
