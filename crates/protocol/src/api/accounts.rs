//! Accounts. What holds a password or a code has no `Debug`, so it cannot reach a log by accident.

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use utoipa::ToSchema;

use super::Character;

#[derive(Debug, Serialize, Deserialize, ToSchema, TS)]
pub struct Account {
    /// `null` for a guest.
    pub username: Option<String>,
    /// A change of password voids the code, until a new one is asked for.
    pub has_recovery_code: bool,
    /// The oldest first.
    pub characters: Vec<Character>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Credentials {
    pub username: String,
    pub password: String,
}

#[derive(Serialize, Deserialize, ToSchema, TS)]
pub struct Login {
    /// The bearer token for this account's later requests.
    pub token: String,
    pub account: Account,
}

#[derive(Serialize, Deserialize, ToSchema, TS)]
pub struct Registration {
    /// The bearer token for this account's later requests.
    pub token: String,
    /// Replaces a forgotten password, once. It is never shown again.
    pub recovery_code: String,
    pub account: Account,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct NewPassword {
    pub old_password: String,
    pub new_password: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Confirmation {
    pub password: String,
}

#[derive(Serialize, Deserialize, ToSchema, TS)]
pub struct NewRecoveryCode {
    /// It is never shown again.
    pub recovery_code: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Recovery {
    pub username: String,
    /// Case, spaces and dashes do not matter.
    pub code: String,
    /// The new password.
    pub password: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Deletion {
    /// A guest needs none.
    pub password: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct NewCharacter {
    pub name: String,
    /// The realm's first class when absent.
    pub class: Option<String>,
}
