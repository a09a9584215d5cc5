//! What a player asks for once, unlike the stream of inputs.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Slot, SocialRequest};

/// Items, quests and NPCs are named by their ids in the pack, and players by their names.
///
/// As JSON, one without fields is a string, and any other an object such as
/// `{"equip": {"item": "iron_helm"}}`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    /// Return to the zone's safe place.
    Recall,
    /// Wear an item from the bag, in the slot that it is made for.
    Equip { item: String },
    /// Put what is worn in a slot back into the bag.
    Unequip { slot: Slot },
    /// Drink a potion.
    Use { item: String },
    /// Destroy items from the bag.
    Discard(Lot),
    /// Greet an NPC who is within reach, which a quest may ask for.
    Talk { villager: String },
    /// Buy some of a vendor's wares.
    Buy { villager: String, lot: Lot },
    /// Sell items from the bag to a vendor.
    Sell { villager: String, lot: Lot },
    /// Undo a sale, at any vendor and for what it fetched.
    BuyBack { villager: String, lot: Lot },
    /// Take a quest from its giver, who must be within reach.
    AcceptQuest { quest: String },
    /// Hand a completed quest in to its receiver, for the reward.
    FinishQuest { quest: String },
    /// Take a quest out of the log.
    AbandonQuest { quest: String },
    /// Ask a player to trade. The trade opens when each has asked the other.
    Trade { with: String },
    /// Replace one's side of the open trade, which withdraws both confirmations.
    Offer(Goods),
    /// Agree to the trade as it stood at one revision of its [`super::TradeView`].
    ConfirmTrade { revision: u32 },
    /// Close the trade, or decline or withdraw the request for one.
    CancelTrade,
    /// A chat message that began with a slash and `name`, which a script may handle.
    Script { name: String, text: String },
    /// Chat, parties and guilds, which are settled outside the tick.
    #[serde(rename = "company")]
    Social(SocialRequest),
    /// A request that only the zone's game mode understands.
    #[serde(rename = "arcade")]
    Mode(String),
}

/// Some items of one kind.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Lot {
    pub item: String,
    pub count: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Goods {
    pub gold: u64,
    pub items: Vec<Lot>,
}
