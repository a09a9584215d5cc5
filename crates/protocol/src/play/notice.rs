//! Why something that a player asked for did not happen.

use serde::{Deserialize, Serialize};

use super::ContactBlock;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum Notice {
    #[error("Too far away")]
    OutOfRange,
    #[error("Not in sight")]
    OutOfSight,
    #[error("Not while you are fighting")]
    InCombat,
    #[error("Not while you are dead")]
    Dead,
    #[error("Not while you are travelling")]
    Travelling,
    #[error("Not so fast")]
    TooFast,
    #[error("Progress cannot be saved just now, so this kill does not count")]
    NotSaving,
    #[error("Progress cannot be saved just now, so nothing can change hands. Try again soon")]
    Stalled,
    #[error("There is no such thing here")]
    Unknown,
    #[error("The quantity must be at least 1")]
    NoQuantity,
    #[error("You do not have that")]
    NotOwned,
    #[error("You do not have enough gold")]
    TooPoor,
    #[error("That is more gold than a purse holds")]
    PurseFull,
    #[error("Your bag has no room")]
    BagFull,
    #[error("Their bag has no room")]
    OtherBagFull,
    #[error("Your bag is overflowing, so monsters drop nothing for you")]
    Overflowing,
    #[error("That cannot be used in this way")]
    Unsuitable,
    #[error("That is for another class")]
    OtherClass,
    #[error("You must be level {0}")]
    LevelTooLow(u8),
    #[error("You cannot drink another yet")]
    PotionNotReady,
    #[error("You are not hurt")]
    NotHurt,
    #[error("That cannot be sold or traded")]
    Bound,
    #[error("That quest is not open to you")]
    QuestNotOpen,
    #[error("That quest is not done yet")]
    QuestNotDone,
    #[error("Your quest log is full")]
    QuestLogFull,
    #[error("Nobody of that name is near")]
    NobodyNear,
    #[error("One of you is trading already")]
    AlreadyTrading,
    #[error("One trade cannot hold so many kinds of item")]
    TooManyLots,
    #[error("No trade is open")]
    NotTrading,
    #[error("The trade has changed. Look again")]
    TradeChanged,
    #[error("The trade was called off")]
    TradeCancelled,
    #[error("That zone has no room just now")]
    ZoneFull,
    #[error("There is no such command. /help lists them")]
    NoSuchCommand,
    #[error("Not while you are muted")]
    Muted,
    #[error("That player is ignoring you")]
    Ignored,
    #[error("You are ignoring that player")]
    Ignoring,
    #[error("A load test's characters trade only with each other")]
    Tester,
    #[error("You have not sold that lately")]
    NotSold,
    #[error("Your last game ended while you were away. This is a new one")]
    NewGame,
    #[error("You are no longer in the party whose dungeon that was")]
    SentOut,
}

impl From<ContactBlock> for Notice {
    fn from(block: ContactBlock) -> Self {
        match block {
            ContactBlock::Muted => Self::Muted,
            ContactBlock::Ignored => Self::Ignored,
            ContactBlock::Ignoring => Self::Ignoring,
        }
    }
}
