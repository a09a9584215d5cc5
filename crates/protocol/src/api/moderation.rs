//! Moderation. Requests refuse unknown fields, so that a typo cannot make a ban endless.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// An account, by its username or by the name of any of its characters.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum AccountName {
    Character(String),
    Username(String),
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OneAccount {
    pub account: AccountName,
}

/// A ban or a mute. It replaces any that the account had.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSanction {
    pub account: AccountName,
    /// How long it lasts. For ever when absent.
    pub seconds: Option<u64>,
    /// The player is shown this.
    #[serde(default)]
    pub reason: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Kick {
    /// The character's name.
    pub character: String,
    /// For the log.
    #[serde(default)]
    pub reason: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Announcement {
    pub text: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Teleport {
    /// The character's name.
    pub character: String,
    pub zone: String,
    /// `[x, y, z]` or `[x, z]`. Where players arrive when it is absent, or cannot be stood on.
    #[schema(value_type = Option<Vec<f32>>)]
    pub position: Option<crate::Point>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Grant {
    /// The character's name.
    pub character: String,
    #[serde(default)]
    pub items: Vec<GrantedItems>,
    #[serde(default)]
    pub gold: u64,
    #[serde(default)]
    pub experience: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct GrantedItems {
    /// An id in the content pack.
    pub item: String,
    pub count: u32,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Done {
    /// What was done, as a sentence for a person.
    pub done: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct RecoveryCode {
    pub username: String,
    pub recovery_code: String,
}

/// An entry in the moderation log.
// The store fills it from a row, by the order of the fields.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct AdminLogEntry {
    /// In unix seconds.
    pub time: u64,
    /// Such as `ban`. One that did not go through is followed by `ban refused` or `ban unconfirmed`.
    pub action: String,
    pub subject: String,
    pub detail: String,
}

/// One player's report about another.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Report {
    /// In unix seconds.
    pub time: u64,
    pub reporter: String,
    pub subject: String,
    pub reason: String,
    /// The chat messages that led to it.
    pub lines: Vec<String>,
}

/// What a player saw confirmed, which an audit checks against the database.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Receipt {
    /// The character's id.
    pub character: String,
    /// The epoch and the sequence of the save that was shown.
    #[schema(value_type = Vec<u32>)]
    pub revision: (u32, u32),
    pub gold: u64,
    pub experience: u64,
    pub trades: u64,
    /// How many of each kind, those that are worn included.
    pub items: BTreeMap<String, u32>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAudit {
    pub receipts: Option<Vec<Receipt>>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Audit {
    /// Whether the ledgers explain all that is stored, and every receipt is honoured.
    pub ok: bool,
    pub items: u64,
    pub duplicated_items: u64,
    pub missing_items: u64,
    pub gold: u64,
    pub gold_unaccounted: u64,
    /// All that were ever stored.
    pub trades: u64,
    /// The receipts that the database does not honour. Absent unless receipts were sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lost: Option<Vec<LostReceipt>>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct LostReceipt {
    /// The character's id.
    pub character: String,
    pub problem: String,
}
