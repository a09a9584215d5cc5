//! A monster's threat table.

use protocol::EntityId;

/// Foes that a monster remembers. A new one displaces the lowest in threat.
const REMEMBERED: usize = 6;

/// How much more threat another must have to draw a monster off its target, so that it does not dither.
const SWITCH_MARGIN: f32 = 1.1;

/// The target comes first.
#[derive(Clone, Copy, Default)]
pub(super) struct Threat([Option<(EntityId, f32)>; REMEMBERED]);

impl Threat {
    pub(super) fn add(&mut self, foe: EntityId, amount: f32) {
        let threat = |entry: &Option<(EntityId, f32)>| entry.map_or(-1.0, |(_, threat)| threat);
        let known = self.0.iter().position(|entry| entry.is_some_and(|(id, _)| id == foe));
        let by_threat = |a: &usize, b: &usize| threat(&self.0[*a]).total_cmp(&threat(&self.0[*b]));
        let index = known.or_else(|| (1..REMEMBERED).min_by(by_threat)).unwrap_or(0);
        let total = amount + known.map_or(0.0, |known| threat(&self.0[known]));
        self.0[index] = Some((foe, total));
        if total > threat(&self.0[0]) * SWITCH_MARGIN {
            self.0.swap(0, index);
        }
    }

    /// The target, after forgetting those that `find` no longer finds.
    #[inline]
    pub(super) fn target<T>(&mut self, find: impl Fn(EntityId) -> Option<T>) -> Option<T> {
        if let Some(found) = find(self.0[0]?.0) {
            return Some(found);
        }
        self.0 = self.0.map(|entry| entry.filter(|(id, _)| find(*id).is_some()));
        self.0.sort_by_key(|entry| std::cmp::Reverse(entry.map(|(_, threat)| threat.to_bits())));
        find(self.0[0]?.0)
    }

    pub(super) fn foes(&self) -> impl Iterator<Item = EntityId> {
        self.0.iter().flatten().map(|(foe, _)| *foe)
    }

    /// Those who were only noticed do not count.
    pub(super) fn top_threat<T>(&self, find: impl Fn(EntityId) -> Option<T>) -> Option<T> {
        let attackers = self.0.iter().flatten().filter(|(_, threat)| *threat > 0.0);
        let found = attackers.filter_map(|(id, threat)| Some((find(*id)?, threat)));
        found.max_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(found, _)| found)
    }
}
