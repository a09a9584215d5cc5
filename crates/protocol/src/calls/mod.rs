//! Typed calls over the bus, grouped by the module that answers them.

pub mod engine;
pub mod node;
pub mod orchestrator;
pub mod physics;
pub mod script_store;
pub mod social;
pub mod world;

use serde::{Serialize, de::DeserializeOwned};

/// The arguments of a function on the bus.
pub trait Call: Serialize + DeserializeOwned + Send + 'static {
    const MODULE: &str;
    const FUNCTION: &str;
    /// Whether it is idempotent, so that a call whose outcome is unknown may be repeated.
    const REPEATABLE: bool = false;
    /// Whether the cluster secret is enough to call it. Any other needs the realm's key.
    const PUBLIC: bool = false;
    type Reply: Serialize + DeserializeOwned + Send + 'static;
}

/// Whether callers act on this module's answers in the realm's name, so that only an engine with the
/// realm's key may offer it.
pub fn is_reserved(module: &str) -> bool {
    [orchestrator::MODULE, world::MODULE, social::MODULE, script_store::MODULE].contains(&module)
}

/// Declares the functions of the module named by `MODULE` where this is used.
macro_rules! functions {
    (@repeatable) => { const REPEATABLE: bool = true; };
    (@public) => { const PUBLIC: bool = true; };
    ($($call:ident -> $reply:ty $(, $mark:ident)*;)*) => {$(
        impl $crate::calls::Call for $call {
            const MODULE: &str = MODULE;
            const FUNCTION: &str = stringify!($call);
            $($crate::calls::functions!(@$mark);)*
            type Reply = $reply;
        }
    )*};
}
use functions;
