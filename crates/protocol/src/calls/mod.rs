//! Typed calls over the bus, grouped by the module that answers them.

pub mod company;
pub mod engine;
pub mod node;
pub mod orchestrator;
pub mod physics;
pub mod shelf;
pub mod world;

use serde::{Serialize, de::DeserializeOwned};

/// The arguments of a function on the bus.
pub trait Call: Serialize + DeserializeOwned + Send + 'static {
    const MODULE: &str;
    const FUNCTION: &str;
    /// Whether running it twice does no harm, so that a call whose fate is unknown may be repeated.
    const REPEATABLE: bool = false;
    type Reply: Serialize + DeserializeOwned + Send + 'static;
}

/// Declares the functions of the module named by `MODULE` where this is used.
macro_rules! functions {
    (@repeatable) => { true };
    ($($call:ident -> $reply:ty $(, $mark:ident)?;)*) => {$(
        impl $crate::calls::Call for $call {
            const MODULE: &str = MODULE;
            const FUNCTION: &str = stringify!($call);
            $(const REPEATABLE: bool = $crate::calls::functions!(@$mark);)?
            type Reply = $reply;
        }
    )*};
}
use functions;
