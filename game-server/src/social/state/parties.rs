//! Parties, which last only while their members play. After a restart of this module they are put
//! together again from what the worlds remember.

use std::{collections::BTreeMap, num::NonZeroU32, time::Duration};

use protocol::{
    CharacterId, PartyId, calls::social::SocialUpdate, limits::PARTY_MEMBERS, play::Name,
};
use rustc_hash::FxHashMap;

use super::SocialState;
use crate::social::error::{SocialError, SocialResult, quoted};

/// How long a remembered party waits for its members to come back.
const RECOVERY_WAIT: Duration = Duration::from_secs(60);

struct PartyRecovery {
    until: Duration,
    /// Those who have not come back yet.
    awaited: Vec<CharacterId>,
}

#[derive(Default)]
pub(super) struct Parties {
    /// The leader first. Between requests each has at least two.
    members: FxHashMap<PartyId, Vec<CharacterId>>,
    last_id: u32,
    recoveries: BTreeMap<PartyId, PartyRecovery>,
}

impl Parties {
    pub(super) fn after(last_id: u32) -> Self {
        Self { last_id, ..Self::default() }
    }

    pub(super) fn updates(&self) -> impl Iterator<Item = SocialUpdate> {
        let parties = self.members.iter();
        parties.map(|(&party, members)| SocialUpdate::Party { party, members: members.clone() })
    }

    pub(super) fn members(&self, party: Option<PartyId>) -> &[CharacterId] {
        party.and_then(|party| self.members.get(&party)).map_or(&[], Vec::as_slice)
    }

    /// Ids count on, so that a new party is not taken for one whose dungeon is still open.
    fn begin(&mut self, leader: CharacterId) -> PartyId {
        loop {
            self.last_id = self.last_id.wrapping_add(1);
            let party = NonZeroU32::new(self.last_id).map(PartyId);
            if let Some(party) = party.filter(|party| !self.members.contains_key(party)) {
                self.members.insert(party, vec![leader]);
                return party;
            }
        }
    }
}

impl SocialState {
    pub(super) fn invite_to_party(&mut self, host: CharacterId, name: &str) -> SocialResult {
        self.check_may_add(host)?;
        let guest = self.find_contactable(host, name)?;
        if self.players[guest].party.is_some() {
            return Err(SocialError::OtherInParty(self.players[guest].name.clone()));
        }
        self.invite(host, guest, None)
    }

    /// Much may have changed since `host` made the invitation.
    pub(super) fn join_party(&mut self, guest: CharacterId, host: CharacterId) -> SocialResult {
        if self.players[guest].party.is_some() {
            return Err(SocialError::InParty);
        }
        if !self.players.is_present(host) {
            return Err(SocialError::Withdrawn);
        }
        self.check_may_add(host).map_err(|error| match error {
            SocialError::NotPartyLeader => SocialError::Withdrawn,
            error => error,
        })?;
        let party = *self.players[host].party.get_or_insert_with(|| self.parties.begin(host));
        self.add_to_party(party, guest);
        self.inform_party(party, format!("{} has joined the party.", self.players[guest].name));
        self.settle_party(party);
        Ok(())
    }

    fn add_to_party(&mut self, party: PartyId, member: CharacterId) {
        self.players[member].party = Some(party);
        self.parties.members.entry(party).or_default().push(member);
    }

    pub(super) fn leave_party(&mut self, member: CharacterId) -> SocialResult {
        let party = self.players[member].party.ok_or(SocialError::NoParty)?;
        self.remove_member(party, member, "has left the party");
        Ok(())
    }

    pub(super) fn remove_from_party(&mut self, leader: CharacterId, name: &str) -> SocialResult {
        let party = self.players[leader].party.ok_or(SocialError::NoParty)?;
        let members = self.parties.members(Some(party));
        let key = Name::key_of(name);
        if members.first() != Some(&leader) {
            return Err(SocialError::NotPartyLeader);
        }
        let is_named = |member: &CharacterId| Name::key_of(&self.players[*member].name) == key;
        match members.iter().copied().find(is_named) {
            None => return Err(SocialError::NotInParty(quoted(name))),
            Some(member) if member == leader => return Err(SocialError::Oneself),
            Some(member) => self.remove_member(party, member, "was removed from the party"),
        }
        Ok(())
    }

    /// Ends a party of one, hands the lead of any other to someone who is playing, and tells the
    /// worlds and the members how it stands.
    pub(super) fn settle_party(&mut self, party: PartyId) {
        let Some(mut members) = self.parties.members.remove(&party) else { return };
        members.iter().for_each(|member| self.show_social(*member));
        if let [last] = members[..] {
            self.players[last].party = None;
            self.inform(last, "The party is over.");
            // The worlds learn who stayed, since that one keeps the dungeon.
            self.outbox.send_party(party, &[last]);
            return self.outbox.send_party(party, &[]);
        }
        if let Some(present) = members.iter().position(|member| self.players.is_present(*member)) {
            members[..=present].rotate_right(1);
        }
        self.outbox.send_party(party, &members);
        self.parties.members.insert(party, members);
    }

    pub(super) fn remember_party(&mut self, party: PartyId, mut awaited: Vec<CharacterId>) {
        awaited.truncate(PARTY_MEMBERS);
        if self.parties.members(Some(party)).is_empty() {
            let until = self.now + RECOVERY_WAIT;
            self.parties.recoveries.entry(party).or_insert(PartyRecovery { until, awaited });
        }
    }

    /// Brings those who are back into their parties, and gives up on the rest in time.
    pub(super) fn recover_parties(&mut self) {
        for (party, mut recovery) in std::mem::take(&mut self.parties.recoveries) {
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
                self.parties.recoveries.insert(party, recovery);
            }
        }
    }

    fn check_may_add(&self, host: CharacterId) -> SocialResult {
        match self.parties.members(self.players[host].party) {
            [leader, ..] if *leader != host => Err(SocialError::NotPartyLeader),
            members if members.len() >= PARTY_MEMBERS => Err(SocialError::PartyFull),
            _ => Ok(()),
        }
    }

    fn remove_member(&mut self, party: PartyId, member: CharacterId, how: &str) {
        self.inform_party(party, format!("{} {how}.", self.players[member].name));
        self.parties.members.entry(party).or_default().retain(|other| *other != member);
        self.players[member].party = None;
        self.show_social(member);
        self.settle_party(party);
    }

    fn inform_party(&mut self, party: PartyId, text: String) {
        self.inform_all(self.parties.members(Some(party)).to_vec(), text);
    }
}
