//! Calls that every engine answers, about its modules.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::{Purpose, Signed, api};

pub const MODULE: &str = "engine";

super::functions! {
    Describe -> api::Engine, repeatable;
    Export -> Option<ByteBuf>, repeatable;
    Manage -> Result<(), String>;
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Describe;

/// Asks for a running script with its state, in the form that [`ModuleOrder::Start`] takes.
#[derive(Debug, Serialize, Deserialize)]
pub struct Export {
    pub module: String,
}

/// The order is signed for the engine, and a refusal is a message for the admin.
#[derive(Debug, Serialize, Deserialize)]
pub struct Manage(pub Signed<ModuleOrder>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ModuleOrder {
    /// A built-in module needs no `parcel`, nor does a script whose file the engine has.
    Start { module: String, parcel: Option<ByteBuf> },
    /// Stops a module, and takes its functions off the bus.
    Retire { module: String },
}

impl Purpose for ModuleOrder {
    const NAME: &str = "module";
}
