//! What characters own, and where it comes from.

mod item;
mod loot;
mod reward;

pub use item::Item;
pub use loot::{LootDrop, LootTable};
pub use reward::{ItemGrant, Reward};

/// The most gold or experience in one price, drop or reward. It is far below what a purse holds.
const MAX_AMOUNT: u32 = 1_000_000_000;
