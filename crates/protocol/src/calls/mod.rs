//! Typed calls over the bus, grouped by the module that answers them.

pub mod company;
pub mod node;
pub mod orchestrator;
pub mod world;

use serde::{Serialize, de::DeserializeOwned};

/// The arguments of a function on the bus.
pub trait Call: Serialize + DeserializeOwned + Send + 'static {
    const MODULE: &str;
    const FUNCTION: &str;
    type Reply: Serialize + DeserializeOwned + Send + 'static;
}

/// Declares the functions of the module named by `MODULE` where this is used.
macro_rules! functions {
    ($($call:ident -> $reply:ty;)*) => {$(
        impl $crate::calls::Call for $call {
            const MODULE: &str = MODULE;
            const FUNCTION: &str = stringify!($call);
            type Reply = $reply;
        }
    )*};
}
use functions;
