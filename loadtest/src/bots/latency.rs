//! Timing what a bot asks of the world, whether or not an answer ever comes.
//!
//! A bot that is stalled stops acting, so timing only what it sends would leave the worst moments
//! out (coordinated omission). The actions that it would have taken meanwhile count too, each from
//! when it was due.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use protocol::{calls::world::Hud, limits::PEER_TIMEOUT};
use replica::Avatar;

use crate::results::PlayerStats;

/// The longest that an answer may take before its absence is an error.
pub(crate) const ANSWER_TIMEOUT: Duration = PEER_TIMEOUT;

/// How often a bot acts, until it has shown its own pace.
const DEFAULT_ACTION_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct LatencyTracker {
    /// How long a command or a save may take before it is an error.
    timeout: Duration,
    began: Instant,
    /// The time since then for which it was stalled, and the actions that it has really taken.
    lost_time: Duration,
    actions: u32,
    stalled_since: Option<Instant>,
    /// When the actions were sent that were lost with a world.
    lost_actions: Vec<Instant>,
    /// Each with when it was sent, the oldest first.
    commands: VecDeque<(u32, Instant)>,
    /// Since when a change that no command made has waited to be stored, and on which revision.
    unsaved: Option<(Instant, (u32, u32))>,
}

impl LatencyTracker {
    pub(super) fn new(timeout: Duration, now: Instant) -> Self {
        Self {
            timeout,
            began: now,
            lost_time: Duration::ZERO,
            actions: 0,
            stalled_since: None,
            lost_actions: Vec::new(),
            commands: VecDeque::new(),
            unsaved: None,
        }
    }

    pub(super) fn has_commands(&self) -> bool {
        !self.commands.is_empty()
    }

    pub(super) fn send_command(&mut self, id: u32, now: Instant) {
        self.commands.push_back((id, now));
    }

    #[inline]
    pub(super) fn note_actions(
        &mut self,
        delays: &[Duration],
        is_stalled: bool,
        now: Instant,
        stats: &mut PlayerStats,
    ) {
        self.actions += delays.len() as u32;
        delays.iter().for_each(|delay| stats.action_ms.record_ms(*delay));
        if is_stalled {
            self.stalled_since.get_or_insert(now);
        } else if self.stalled_since.is_some() {
            self.count_missed_actions(now, stats);
        }
    }

    /// A command is confirmed once the world has handled it and stored all that came of it.
    #[inline]
    pub(super) fn note_hud(&mut self, hud: &Hud, now: Instant, stats: &mut PlayerStats) {
        while let Some(&(id, sent)) = self.commands.front() {
            if id > hud.confirmed || hud.saving {
                if now - sent < self.timeout {
                    break;
                }
                stats.counts.unanswered += 1;
                stats.fail(UNCONFIRMED, 1);
            }
            stats.confirm_ms.record_ms(now - sent);
            self.commands.pop_front();
        }
    }

    /// Times a change such as a kill's loot, until the stored character has a new revision.
    #[inline]
    pub(super) fn note_saving(&mut self, avatar: &Avatar, now: Instant, stats: &mut PlayerStats) {
        let is_saving = avatar.hud().saving;
        let revision = avatar.sheet().revision;
        if let Some((since, earlier)) = self.unsaved {
            let is_pending = is_saving && revision == earlier;
            if is_pending && now - since < self.timeout {
                return;
            }
            stats.counts.unanswered += u64::from(is_pending);
            stats.fail(UNCONFIRMED, is_pending.into());
            stats.confirm_ms.record_ms(now - since);
        }
        self.unsaved = (is_saving && !self.has_commands()).then_some((now, revision));
    }

    /// The bot has lost its world, and with it the actions that were not answered yet.
    pub(super) fn lose_world(&mut self, avatar: &Avatar, now: Instant, stats: &mut PlayerStats) {
        self.lost_actions.extend(avatar.unanswered_actions());
        self.stalled_since.get_or_insert(now);
        let unsaved = self.unsaved.take().map(|(since, _)| since);
        for sent in self.commands.drain(..).map(|(_, sent)| sent).chain(unsaved) {
            stats.counts.unanswered += 1;
            stats.confirm_ms.record_ms(now - sent);
        }
    }

    /// The bot goes to another world, which will answer nothing that it asked of this one.
    pub(super) fn hand_off(&mut self) {
        self.commands.clear();
        self.unsaved = None;
    }

    /// Ends a wait, because the bot plays again or never will.
    pub(super) fn count_missed_actions(&mut self, now: Instant, stats: &mut PlayerStats) {
        stats.counts.unanswered += self.lost_actions.len() as u64;
        for sent in self.lost_actions.drain(..) {
            stats.action_ms.record_ms(now - sent);
        }
        let Some(since) = self.stalled_since.take() else { return };
        let played = (since - self.began).saturating_sub(self.lost_time);
        let interval = (played + DEFAULT_ACTION_INTERVAL) / (self.actions + 1);
        let waits = std::iter::successors(Some(now - since), |wait| wait.checked_sub(interval));
        waits.skip(1).for_each(|wait| stats.action_ms.record_ms(wait));
        self.lost_time += now - since;
    }
}

pub(super) const UNCONFIRMED: &str =
    "a bot's command or change was not confirmed as stored in time";

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn a_stalled_bot_counts_the_actions_that_it_would_have_taken() {
        let start = Instant::now();
        let mut stats = PlayerStats::default();
        let mut latency = LatencyTracker::new(ANSWER_TIMEOUT, start);
        latency.note_actions(
            &[Duration::from_millis(20); 19],
            false,
            start + 9 * SECOND,
            &mut stats,
        );

        latency.note_actions(&[], true, start + 9 * SECOND, &mut stats);
        latency.note_actions(&[], false, start + 17 * SECOND, &mut stats);

        assert_eq!(stats.action_ms.count(), 19 + 16);
        assert_eq!(stats.action_ms.percentile(100.0), Some(7500.0));
    }

    #[test]
    fn a_command_is_timed_until_it_is_stored_and_is_an_error_if_it_never_is() {
        let start = Instant::now();
        let mut stats = PlayerStats::default();
        let mut latency = LatencyTracker::new(ANSWER_TIMEOUT, start);
        let hud = |confirmed, saving| Hud { confirmed, saving, ..Hud::default() };

        latency.send_command(1, start);
        latency.note_hud(&hud(1, true), start + SECOND, &mut stats);
        latency.note_hud(&hud(1, false), start + 2 * SECOND, &mut stats);
        assert_eq!((stats.confirm_ms.percentile(100.0), stats.errors.len()), (Some(2000.0), 0));

        latency.send_command(2, start + 2 * SECOND);
        latency.note_hud(&hud(2, true), start + 8 * SECOND, &mut stats);
        assert_eq!((stats.counts.unanswered, stats.errors[UNCONFIRMED]), (1, 1));
    }
}
