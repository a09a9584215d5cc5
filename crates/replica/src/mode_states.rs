//! The last few states of a session's game mode, which only that mode can read.

use std::{collections::VecDeque, sync::Arc};

use protocol::Tick;

use crate::TickTime;

const KEPT_STATES: usize = 6;

/// The newest first.
#[derive(Clone, Debug, Default)]
pub struct ModeStates(VecDeque<(Tick, Arc<[u8]>)>);

/// The two states to interpolate between.
pub struct StatesAround<'a> {
    pub earlier: &'a [u8],
    pub later: &'a [u8],
    /// From 0, at `earlier`, to 1.
    pub fraction: f32,
}

impl ModeStates {
    pub(crate) fn push(&mut self, state: Arc<[u8]>, tick: Tick) {
        if self.0.front().is_none_or(|(newest, _)| tick.since(*newest) > 0) {
            self.0.truncate(KEPT_STATES - 1);
            self.0.push_front((tick, state));
        }
    }

    pub fn newest(&self) -> Option<&[u8]> {
        self.0.front().map(|(_, state)| &**state)
    }

    pub fn around(&self, time: TickTime) -> Option<StatesAround<'_>> {
        let past = self.0.iter().position(|(tick, _)| time.since(*tick) >= 0.0);
        let index = past.or(self.0.len().checked_sub(1))?;
        let (then, earlier) = &self.0[index];
        let (next, later) = &self.0[index.saturating_sub(1)];
        let fraction = (time.since(*then) / next.since(*then).max(1) as f32).clamp(0.0, 1.0);
        Some(StatesAround { earlier, later, fraction })
    }
}
