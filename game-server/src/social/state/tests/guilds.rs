use protocol::{limits::GUILD_MEMBERS, play::BadName};

use super::*;
use crate::social::players::REMEMBERED;

#[test]
fn a_guild_has_a_channel_and_lasts_when_everyone_has_left() {
    let mut town = Town::of(&["Ada", "Bea", "Cid"]);
    town.form_guild("Night Owls", &["Ada", "Bea"]);
    town.say("Ada", ChatChannel::Guild, "Hoot");
    assert_eq!([town.last_heard("Bea"), town.last_heard("Cid")], ["Ada: Hoot", ""]);

    town.leave("Ada");
    town.leave("Bea");
    town.wait(REMEMBERED);
    assert!(town.state.guilds.is_empty());

    town.enter("Bea");
    assert_eq!(town.guild("Bea"), "(Ada*) Bea");
    town.enter("Ada");
    assert_eq!(town.guild("Bea"), "Ada* Bea");
}

#[test]
fn only_the_leader_removes_and_the_longest_serving_leads_next() {
    let mut town = Town::of(&["Ada", "Bea", "Cid"]);
    town.form_guild("Night Owls", &["Ada", "Bea", "Cid"]);
    town.leave("Cid");

    town.ask("Bea", SocialRequest::RemoveFromGuild { name: "Cid".into() });
    assert_eq!(town.heard("Bea"), [SocialError::NotGuildLeader.to_string()]);
    town.ask("Ada", SocialRequest::LeaveGuild);
    town.ask("Bea", SocialRequest::RemoveFromGuild { name: "Cid".into() });

    town.enter("Cid");
    assert_eq!(["Ada", "Bea", "Cid"].map(|name| town.guild(name)), ["", "Bea*", ""]);
}

#[test]
fn a_guilds_name_follows_the_rules_for_names() {
    let mut town = Town::of(&["Ada"]);

    town.ask("Ada", SocialRequest::FoundGuild { name: "Owls\u{202e}".into() });

    assert_eq!(town.heard("Ada"), [BadName::Character('\u{202e}').to_string()]);
    assert!(town.database.guilds.is_empty());
}

#[test]
fn two_who_accept_at_once_do_not_both_get_the_last_place() {
    let mut town = Town::of(&["Ada", "Bea", "Cid"]);
    town.form_guild("Night Owls", &["Ada"]);
    let others = (2..GUILD_MEMBERS as u64).map(|id| (CharacterId(1000 + id), format!("Owl {id}")));
    town.database.guilds[0].members.extend(others);
    town.enter("Ada");
    town.database.health = Health::Hanging;
    for guest in ["Bea", "Cid"] {
        town.ask("Ada", SocialRequest::InviteToGuild { name: guest.into() });
        town.accept(guest);
    }

    town.database.health = Health::Well;
    town.settle();

    assert_eq!(town.database.guilds[0].members.len(), GUILD_MEMBERS);
    assert_eq!(town.heard("Cid"), [SocialError::GuildFull.to_string()]);
}
