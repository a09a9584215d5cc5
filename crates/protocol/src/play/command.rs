//! What a player asks for once, unlike the stream of inputs.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Slot, SocialRequest};

/// Items, quests and villagers are named by their ids in the pack, and players by their names.
///
/// As JSON, one without fields is a string, and any other an object such as
/// `{"equip": {"item": "iron_helm"}}`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    /// Return to the zone's safe place.
    Recall,
    Equip {
        item: String,
    },
    Unequip {
        slot: Slot,
    },
    /// Drink a potion.
    Use {
        item: String,
    },
    Discard(Lot),
    /// Greet a villager who is within reach, which a quest may ask for.
    Talk {
        villager: String,
    },
    Buy {
        villager: String,
        lot: Lot,
    },
    Sell {
        villager: String,
        lot: Lot,
    },
    /// Undo a sale, at any vendor and for what it fetched.
    BuyBack {
        villager: String,
        lot: Lot,
    },
    AcceptQuest {
        quest: String,
    },
    FinishQuest {
        quest: String,
    },
    AbandonQuest {
        quest: String,
    },
    /// Ask a player to trade. The trade opens when each has asked the other.
    Trade {
        with: String,
    },
    /// Replace one's side of the open trade, which withdraws both confirmations.
    Offer(Goods),
    /// Agree to the trade as it stood at one revision of its [`super::TradeView`].
    ConfirmTrade {
        revision: u32,
    },
    /// Close the trade, or decline or withdraw the request for one.
    CancelTrade,
    /// A line of chat that began with a slash and `name`, which a script may know.
    Script {
        name: String,
        text: String,
    },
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
