//! Parties, which last only while their members play.

use std::num::NonZeroU32;

use protocol::{CharacterId, PartyId, calls::company::Ruling, limits::PARTY_MEMBERS, play::Name};
use rustc_hash::FxHashMap;

use super::{
    hall::Hall,
    refusal::{Refusal, quoted},
};

#[derive(Default)]
pub(super) struct Parties {
    /// The leader first. Between requests each has at least two.
    members: FxHashMap<PartyId, Vec<CharacterId>>,
    last_id: u32,
}

impl Parties {
    pub(super) fn after(last_id: u32) -> Self {
        Self { last_id, ..Self::default() }
    }

    pub(super) fn rulings(&self) -> impl Iterator<Item = Ruling> {
        self.members
            .iter()
            .map(|(party, members)| Ruling::Party { party: *party, members: members.clone() })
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

impl Hall {
    pub(super) fn invite_to_party(&mut self, host: CharacterId, name: &str) -> Result<(), Refusal> {
        self.check_may_add(host)?;
        let guest = self.approach(host, name)?;
        if self.people[guest].party.is_some() {
            return Err(Refusal::OtherInParty(self.people[guest].name.clone()));
        }
        self.invite(host, guest, None)
    }

    /// Much may have changed since `host` made the invitation.
    pub(super) fn join_party(
        &mut self,
        guest: CharacterId,
        host: CharacterId,
    ) -> Result<(), Refusal> {
        if self.people[guest].party.is_some() {
            return Err(Refusal::InParty);
        }
        if !self.people.is_present(host) {
            return Err(Refusal::Withdrawn);
        }
        self.check_may_add(host).map_err(|refusal| match refusal {
            Refusal::NotPartyLeader => Refusal::Withdrawn,
            refusal => refusal,
        })?;
        let party = *self.people[host].party.get_or_insert_with(|| self.parties.begin(host));
        self.add_to_party(party, guest);
        self.inform_party(party, format!("{} has joined the party.", self.people[guest].name));
        self.settle_party(party);
        Ok(())
    }

    pub(super) fn add_to_party(&mut self, party: PartyId, member: CharacterId) {
        self.people[member].party = Some(party);
        self.parties.members.entry(party).or_default().push(member);
    }

    pub(super) fn leave_party(&mut self, member: CharacterId) -> Result<(), Refusal> {
        let party = self.people[member].party.ok_or(Refusal::NoParty)?;
        self.part_with(party, member, "has left the party");
        Ok(())
    }

    pub(super) fn remove_from_party(
        &mut self,
        leader: CharacterId,
        name: &str,
    ) -> Result<(), Refusal> {
        let party = self.people[leader].party.ok_or(Refusal::NoParty)?;
        let members = self.parties.members(Some(party));
        let key = Name::key_of(name);
        if members.first() != Some(&leader) {
            return Err(Refusal::NotPartyLeader);
        }
        match members.iter().copied().find(|member| Name::key_of(&self.people[*member].name) == key)
        {
            None => return Err(Refusal::NotInParty(quoted(name))),
            Some(member) if member == leader => return Err(Refusal::Oneself),
            Some(member) => self.part_with(party, member, "was removed from the party"),
        }
        Ok(())
    }

    /// Ends a party of one, hands the lead of any other to someone who is playing, and tells the
    /// worlds and the members how it stands.
    pub(super) fn settle_party(&mut self, party: PartyId) {
        let Some(mut members) = self.parties.members.remove(&party) else { return };
        members.iter().for_each(|member| self.show_company(*member));
        if let [last] = members[..] {
            self.people[last].party = None;
            self.inform(last, "The party is over.");
            // The worlds learn who stayed, since that one keeps the dungeon.
            self.post.send_party(party, &[last]);
            return self.post.send_party(party, &[]);
        }
        if let Some(present) = members.iter().position(|member| self.people.is_present(*member)) {
            members[..=present].rotate_right(1);
        }
        self.post.send_party(party, &members);
        self.parties.members.insert(party, members);
    }

    fn check_may_add(&self, host: CharacterId) -> Result<(), Refusal> {
        match self.parties.members(self.people[host].party) {
            [leader, ..] if *leader != host => Err(Refusal::NotPartyLeader),
            members if members.len() >= PARTY_MEMBERS => Err(Refusal::PartyFull),
            _ => Ok(()),
        }
    }

    fn part_with(&mut self, party: PartyId, member: CharacterId, how: &str) {
        self.inform_party(party, format!("{} {how}.", self.people[member].name));
        self.parties.members.entry(party).or_default().retain(|other| *other != member);
        self.people[member].party = None;
        self.show_company(member);
        self.settle_party(party);
    }

    fn inform_party(&mut self, party: PartyId, text: String) {
        self.inform_all(self.parties.members(Some(party)).to_vec(), text);
    }
}
