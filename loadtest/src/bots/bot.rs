//! One bot, on a link or between two.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use bot_ai::BotAi;
use protocol::{
    CharacterId, PackHash, api::Receipt, calls::world::DisconnectReason, play::Sheet,
    ticket::Handoff,
};
use replica::Avatar;

use super::latency::LatencyTracker;
use crate::results::PlayerStats;

/// A bot without a seat: in a zone hand-off, or reconnecting.
pub(super) struct DetachedBot {
    pub(super) bot: Bot,
    pub(super) character: CharacterId,
    pub(super) receipt: Receipt,
    /// The pack that it played.
    pub(super) pack: PackHash,
    pub(super) handoff: Option<Handoff>,
    pub(super) since: Instant,
    pub(super) was_kicked: bool,
    /// What counts as its error if it does not get back.
    pub(super) error: &'static str,
}

pub(super) struct Bot {
    pub(super) ai: BotAi,
    /// Counts a test's bots from 0.
    pub(super) number: u64,
    pub(super) latency: LatencyTracker,
    pub(super) joined: Instant,
    /// The last sheet that was counted.
    pub(super) sheet: Arc<Sheet>,
    pub(super) has_had_party: bool,
    pub(super) is_returning: bool,
}

impl Bot {
    pub(super) fn new(ai: BotAi, number: u64, answer_timeout: Duration) -> Self {
        Self {
            ai,
            number,
            latency: LatencyTracker::new(answer_timeout, Instant::now()),
            joined: Instant::now(),
            sheet: Arc::default(),
            has_had_party: false,
            is_returning: false,
        }
    }

    pub(super) fn detach(
        mut self,
        avatar: &Avatar,
        error: &'static str,
        stats: &mut PlayerStats,
    ) -> DetachedBot {
        // A sheet that came after the last tick is the one that a crash is likeliest to lose.
        self.count_progress(avatar, stats);
        match avatar.handoff {
            Some(_) => self.latency.hand_off(),
            None => self.latency.lose_world(avatar, Instant::now(), stats),
        }
        DetachedBot {
            bot: self,
            character: avatar.attached.character,
            receipt: receipt(avatar),
            pack: avatar.layout.pack().hash(),
            handoff: avatar.handoff.clone(),
            since: Instant::now(),
            was_kicked: avatar.unseated == Some(DisconnectReason::Kicked),
            error,
        }
    }

    /// Counts what has been confirmed as stored since the last call.
    #[inline]
    pub(super) fn count_progress(&mut self, avatar: &Avatar, stats: &mut PlayerStats) {
        let now = avatar.sheet();
        if !Arc::ptr_eq(&self.sheet, now) {
            let before = std::mem::replace(&mut self.sheet, now.clone());
            stats.counts.kills += now.kills.saturating_sub(before.kills);
            stats.counts.trade_sides += now.trades.saturating_sub(before.trades);
            stats.counts.quests +=
                now.finished_quests.len().saturating_sub(before.finished_quests.len()) as u64;
            if avatar.hud().party.is_some() && !std::mem::replace(&mut self.has_had_party, true) {
                stats.counts.party_joins += 1;
            }
        }
    }
}

pub(super) fn receipt(avatar: &Avatar) -> Receipt {
    let sheet = avatar.sheet();
    let kinds = avatar.layout.pack().items.ids();
    let worn = sheet.gear.into_iter().flatten().map(|item| (item, 1));
    let mut items = BTreeMap::new();
    for (item, count) in sheet.bag.iter().map(|stack| (stack.item, stack.count)).chain(worn) {
        *items.entry(kinds[usize::from(item)].clone()).or_default() += count;
    }
    Receipt {
        character: avatar.attached.character.to_string(),
        revision: sheet.revision,
        gold: sheet.gold,
        experience: sheet.experience,
        trades: sheet.trades,
        items,
    }
}
