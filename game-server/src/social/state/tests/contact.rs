use super::*;
use crate::social::players::REMEMBERED;

fn mute_for(seconds: u64) -> Option<Sanction> {
    Some(Sanction { until: Some(seconds), reason: "insults".into() })
}

#[test]
fn a_muted_player_invites_nobody_and_what_they_had_sent_is_withdrawn() {
    let mut town = Town::of(&["Ada", "Bea", "Cid"]);
    town.form_guild("Bea Is A Toad", &["Ada"]);
    town.ask("Ada", SocialRequest::InviteToGuild { name: "Bea".into() });
    assert!(town.status("Bea").invitation.is_some());

    town.mute("Ada", mute_for(60));
    town.ask("Ada", SocialRequest::InviteToGuild { name: "Bea".into() });
    town.invite("Ada", "Cid");

    assert!(town.last_heard("Ada").starts_with("You are muted"));
    assert_eq!(["Bea", "Cid"].map(|name| town.status(name).invitation.clone()), [None, None]);
}

#[test]
fn the_world_hears_of_a_mute_its_end_and_whom_a_player_ignores() {
    let mut town = Town::of(&["Ada", "Bea"]);
    let [ada, bea] = ["Ada", "Bea"].map(|name| town.id(name));

    town.mute("Ada", mute_for(3));
    town.ask("Bea", SocialRequest::Ignore { name: "Ada".into() });

    assert!(town.contact_rules[&ada].is_muted);
    assert_eq!(town.contact_rules[&bea].ignored, [ada]);
    town.wait(3 * SECOND);
    assert!(!town.contact_rules[&ada].is_muted);
}

#[test]
fn a_deleted_leader_is_gone_at_once_from_party_and_guild() {
    let mut town = Town::of(&["Ada", "Bea", "Cid"]);
    town.form_party(&["Ada", "Bea", "Cid"]);
    town.form_guild("Night Owls", &["Ada", "Bea", "Cid"]);
    town.leave("Ada");

    town.delete("Ada");

    assert_eq!([town.party("Cid"), town.guild("Cid")], ["Bea* Cid", "Bea* Cid"]);
}

#[test]
fn so_is_one_who_has_long_been_away() {
    let mut town = Town::of(&["Ada", "Bea"]);
    town.form_guild("Night Owls", &["Ada", "Bea"]);
    town.ask("Bea", SocialRequest::Ignore { name: "Ada".into() });
    town.leave("Ada");
    town.wait(REMEMBERED);

    town.delete("Ada");

    assert_eq!(town.guild("Bea"), "Bea*");
    assert!(town.status("Bea").ignored.is_empty());
}
