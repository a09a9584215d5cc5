//! What a world gives its script host.

use bus::Loading;
use protocol::script::{Hooks, ScriptEffects};

/// No method may block.
pub trait WorldHandle: Send + Sync {
    /// Replaces the set of events that scripts have hooks for.
    fn set_hooks(&self, hooks: Hooks);
    /// Returns whether the world's queue had room. Effects without orders are always accepted.
    fn submit(&self, effects: ScriptEffects) -> bool;
    /// Waits until everything submitted so far is stored, or has been rejected.
    fn flushed(&self) -> Loading<'static, ()>;
}
