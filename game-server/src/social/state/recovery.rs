//! Parties that outlast a run of this module, put together again from what the worlds remember.

use std::time::Duration;

use protocol::{CharacterId, PartyId, limits::PARTY_MEMBERS};

use super::SocialState;

/// How long a remembered party waits for its members to come back.
const RECOVERY_WAIT: Duration = Duration::from_secs(60);

pub(super) struct PartyRecovery {
    until: Duration,
    /// Those who have not come back yet.
    awaited: Vec<CharacterId>,
}

impl SocialState {
    pub(super) fn remember_party(&mut self, party: PartyId, mut awaited: Vec<CharacterId>) {
        awaited.truncate(PARTY_MEMBERS);
        if self.parties.members(Some(party)).is_empty() {
            let until = self.now + RECOVERY_WAIT;
            self.recoveries.entry(party).or_insert(PartyRecovery { until, awaited });
        }
    }

    /// Brings those who are back into their parties, and gives up on the rest in time.
    pub(super) fn recover_parties(&mut self) {
        for (party, mut recovery) in std::mem::take(&mut self.recoveries) {
            let is_back = |member: &CharacterId| {
                self.players.get(*member).is_some_and(|one| one.is_present() && one.party.is_none())
            };
            let (back, away): (Vec<_>, Vec<_>) =
                recovery.awaited.iter().partition(|member| is_back(member));
            let size = self.parties.members(Some(party)).len();
            if !back.is_empty() && (2..=PARTY_MEMBERS).contains(&(size + back.len())) {
                back.into_iter().for_each(|member| self.add_to_party(party, member));
                self.settle_party(party);
                recovery.awaited = away;
            } else if size == 0 && recovery.until <= self.now {
                self.outbox.send_party(party, &[]);
            }
            if recovery.until > self.now && !recovery.awaited.is_empty() {
                self.recoveries.insert(party, recovery);
            }
        }
    }
}
