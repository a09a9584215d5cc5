use protocol::limits::PARTY_MEMBERS;

use super::*;
use crate::social::{
    players::REMEMBERED,
    state::invitations::{INVITATION_LIFETIME, INVITATIONS},
};

const NAMES: [&str; 7] = ["Ada", "Bea", "Cid", "Dan", "Eve", "Fay", "Gus"];

#[test]
fn an_accepted_invitation_makes_a_party_with_a_channel_of_its_own() {
    let mut town = Town::of(&NAMES);
    town.invite("Ada", "Bea");
    assert_eq!(town.status("Bea").invitation.as_ref().unwrap().from, "Ada");

    town.accept("Bea");
    town.say("Bea", ChatChannel::Party, "Onwards");
    town.say("Cid", ChatChannel::Party, "Me too");

    assert_eq!(town.party("Bea"), "Ada* Bea");
    assert_eq!(Vec::from_iter(town.parties.values()), [&vec![town.id("Ada"), town.id("Bea")]]);
    assert_eq!(town.last_heard("Ada"), "Bea: Onwards");
    assert_eq!(town.heard("Cid"), ["You are not in a party."]);
}

#[test]
fn an_invitation_can_be_declined_and_lapses_by_itself() {
    let mut town = Town::of(&NAMES);
    town.invite("Ada", "Bea");
    town.invite("Ada", "Cid");

    town.ask("Bea", SocialRequest::Answer { accept: false });
    assert_eq!(town.last_heard("Ada"), "Bea has declined your invitation.");
    town.wait(INVITATION_LIFETIME);
    assert_eq!(town.status("Cid").invitation, None);
    town.accept("Cid");

    assert_eq!(town.heard("Ada"), ["Cid did not answer your invitation."]);
    assert_eq!(town.heard("Cid"), [SocialError::NoInvitation.to_string()]);
    assert!(town.parties.is_empty());
}

#[test]
fn nobody_is_pestered_with_invitations() {
    let mut town = Town::of(&NAMES);

    for _ in 0..20 {
        town.invite("Ada", "Bea");
        town.ask("Bea", SocialRequest::Answer { accept: false });
    }

    let declined = town.heard("Ada").into_iter().filter(|line| line.contains("declined"));
    assert_eq!(declined.count(), INVITATIONS.burst as usize);
}

#[test]
fn of_two_who_are_invited_to_the_last_place_the_second_is_told_that_it_is_taken() {
    let mut town = Town::of(&NAMES);
    town.form_party(&NAMES[..PARTY_MEMBERS - 1]);
    town.invite("Ada", "Fay");
    town.invite("Ada", "Gus");

    town.accept("Fay");
    town.accept("Gus");

    assert_eq!(town.party("Ada"), "Ada* Bea Cid Dan Fay");
    assert_eq!(town.heard("Gus"), [SocialError::PartyFull.to_string()]);
}

#[test]
fn only_the_leader_removes_the_lead_passes_on_and_a_party_of_one_ends() {
    let mut town = Town::of(&NAMES);
    town.form_party(&NAMES[..4]);

    town.ask("Bea", SocialRequest::RemoveFromParty { name: "Cid".into() });
    assert_eq!(town.heard("Bea"), [SocialError::NotPartyLeader.to_string()]);
    town.ask("Ada", SocialRequest::LeaveParty);
    town.ask("Bea", SocialRequest::RemoveFromParty { name: "cid".into() });
    assert_eq!([town.party("Cid"), town.party("Dan")], ["", "Bea* Dan"]);
    assert_eq!(town.last_heard("Cid"), "Cid was removed from the party.");

    town.ask("Dan", SocialRequest::LeaveParty);
    assert_eq!([town.party("Bea"), town.last_heard("Bea")], ["", "The party is over."]);
    assert!(town.parties.is_empty());
}

#[test]
fn a_member_who_is_away_keeps_their_place_for_some_minutes() {
    let mut town = Town::of(&NAMES);
    town.form_party(&NAMES[..3]);

    town.leave("Ada");
    town.wait(REMEMBERED - SECOND);
    assert_eq!(town.party("Bea"), "Bea* (Ada) Cid");
    town.parties.clear();
    town.enter("Ada");
    assert_eq!(town.parties.len(), 1, "the world is told of the party again");

    town.leave("Cid");
    town.wait(REMEMBERED);
    assert_eq!(town.party("Ada"), "Bea* Ada");
}

#[test]
fn whatever_players_do_the_world_the_pages_and_the_database_agree() {
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut town = Town::of(&NAMES);
        for _ in 0..500 {
            let [one, other] = [(); 2].map(|()| NAMES[random.usize(..NAMES.len())]);
            let name = other.to_owned();
            match random.u8(..18) {
                0..3 => town.invite(one, other),
                3..8 => town.ask(one, SocialRequest::Answer { accept: random.u8(..5) > 0 }),
                8 => town.ask(one, SocialRequest::LeaveParty),
                9 => town.ask(one, SocialRequest::RemoveFromParty { name }),
                10 => town.ask(one, SocialRequest::FoundGuild { name }),
                11 => town.ask(one, SocialRequest::InviteToGuild { name }),
                12 => town.ask(one, SocialRequest::LeaveGuild),
                13 => town.ask(one, SocialRequest::RemoveFromGuild { name }),
                14 => town.leave(one),
                15 | 16 => town.enter(one),
                _ => town.wait(SECOND * random.u32(..120)),
            }
            for name in
                NAMES.into_iter().filter(|name| town.state.players.is_present(town.id(name)))
            {
                let id = town.id(name);
                let status = town.status(name);
                let ids = |members: &[Member]| {
                    Vec::from_iter(members.iter().map(|one| town.id(&one.name)))
                };
                let parties = town.parties.values().filter(|members| members.contains(&id));
                assert_eq!(
                    Vec::from_iter(parties.flatten().copied()),
                    ids(&status.party),
                    "seed {seed}"
                );
                assert!(matches!(status.party.len(), 0 | 2..=PARTY_MEMBERS), "seed {seed}");
                assert!(status.party.first().is_none_or(|leader| leader.online), "seed {seed}");

                let guilds = town.database.guilds.iter().map(|guild| &guild.members);
                let stored =
                    guilds.filter(|members| members.iter().any(|(member, _)| *member == id));
                let shown =
                    status.guild.as_ref().map(|guild| ids(&guild.members)).unwrap_or_default();
                assert_eq!(
                    Vec::from_iter(stored.flatten().map(|(id, _)| *id)),
                    shown,
                    "seed {seed}"
                );
            }
        }
    }
}
