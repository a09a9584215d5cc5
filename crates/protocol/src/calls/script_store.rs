//! Calls to the module that keeps scripts' stores. It runs wherever there is a database.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub const MODULE: &str = "shelf";

super::functions! {
    Load -> Result<BTreeMap<String, String>, String>, repeatable;
    Save -> Result<(), String>, repeatable;
}

/// Asks for a script's entries. Each value is JSON.
#[derive(Debug, Serialize, Deserialize)]
pub struct Load {
    pub script: String,
}

/// `None` removes an entry.
#[derive(Debug, Serialize, Deserialize)]
pub struct Save {
    pub script: String,
    pub entries: BTreeMap<String, Option<String>>,
}
