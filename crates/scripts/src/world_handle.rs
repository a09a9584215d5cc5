//! What a world gives its script host.

use bus::Loading;
use protocol::script::{Effects, Hooks};

/// No method may block.
pub trait Stage: Send + Sync {
    /// Replaces the set of events that scripts have hooks for.
    fn hook(&self, hooks: Hooks);
    /// Returns whether the world's queue had room. Effects without orders are always accepted.
    fn submit(&self, effects: Effects) -> bool;
    /// Waits until everything submitted so far is stored, or has been rejected.
    fn stored(&self) -> Loading<'static, ()>;
}
