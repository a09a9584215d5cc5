//! What characters own, and where it comes from.

mod item;
mod loot;
mod reward;

pub use item::Item;
pub use loot::{Loot, LootDrop};
pub use reward::{Grant, Reward};

/// The most gold or experience in one price, drop or reward. It is far below what a purse holds.
const MOST_AT_ONCE: u32 = 1_000_000_000;
