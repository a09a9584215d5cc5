use protocol::limits::CHAT_CHARACTERS;

use super::*;
use crate::social::{
    outbox::{WAITING_BYTES, WORLD_TIMEOUT},
    state::{
        PROFILE_WAIT, WAITING_REQUESTS,
        persistence::{BATCH, WAITING_WRITES, WRITE_WAIT},
    },
};

/// So many players, who arrive in one tick.
fn crowd(players: usize) -> Town {
    let mut town = Town::default();
    for id in 0..players as u64 {
        let character = CharacterId(id);
        let name = format!("Bot {id}");
        town.database.names.push(name.clone());
        town.state.handle_event(WORLD, SocialEvent::Present { character, name }, town.now);
    }
    town.settle();
    town
}

#[test]
fn ten_thousand_arrivals_are_read_in_batches_and_each_is_told() {
    let town = crowd(10_000);

    assert_eq!(town.database.readings, [BATCH; 10_000 / BATCH]);
    assert_eq!(town.statuses.len(), 10_000);
}

#[test]
fn messages_that_race_a_mute_wait_for_it() {
    let mut town = Town::of(&["Ada", "Bea"]);
    town.database.health = Health::Hanging;
    town.mute("Ada", Some(Sanction { until: None, reason: "Spam".into() }));
    town.say("Ada", ChatChannel::Nearby, "Buy gold");

    town.database.health = Health::Well;
    town.settle();

    assert!(town.heard("Bea").is_empty());
    assert_eq!(town.last_heard("Ada"), SocialError::MutedForGood("Spam".into()).to_string());
}

#[test]
fn without_a_database_an_arrival_waits_a_moment_and_nobody_else_at_all() {
    for health in [Health::Hanging, Health::Failing] {
        let mut town = Town::of(&["Ada", "Bea"]);
        town.database.health = health;
        town.enter("Cid");
        (0..=WAITING_REQUESTS)
            .for_each(|line| town.say("Cid", ChatChannel::Zone, &line.to_string()));
        assert!(town.last_heard("Cid").starts_with("Not so fast"));

        town.form_party(&["Ada", "Bea"]);
        town.say("Ada", ChatChannel::Party, "Still here");
        assert_eq!(town.heard("Bea"), ["Ada: Still here"]);

        town.wait(PROFILE_WAIT);
        let in_order = (0..WAITING_REQUESTS).map(|line| format!("Cid: {line}"));
        assert_eq!(town.heard("Bea"), Vec::from_iter(in_order));
        town.say("Cid", ChatChannel::Guild, "Hello");
        assert_eq!(town.last_heard("Cid"), SocialError::Unread.to_string());

        town.database.health = Health::Well;
        town.wait(SECOND);
        town.say("Cid", ChatChannel::Guild, "Hello");
        assert_eq!(town.last_heard("Cid"), SocialError::NoGuild.to_string());
    }
}

#[test]
fn what_cannot_be_stored_is_refused_and_does_not_happen() {
    let mut town = Town::of(&["Ada", "Bea"]);
    town.database.health = Health::Failing;

    town.ask("Ada", SocialRequest::FoundGuild { name: "Night Owls".into() });
    town.ask("Ada", SocialRequest::Ignore { name: "Bea".into() });
    town.ask("Ada", SocialRequest::Report { name: "Bea".into(), reason: "Rude".into() });

    assert_eq!(town.heard("Ada"), vec![SocialError::NotStored.to_string(); 3]);
    assert_eq!(town.status("Ada"), &SocialStatus::default());
}

#[test]
fn writes_wait_for_a_hanging_database_only_in_bounded_numbers_and_for_a_bounded_time() {
    let mut town = crowd(WAITING_WRITES + 11);
    town.database.health = Health::Hanging;

    for name in town.database.names.clone() {
        town.ask(&name, SocialRequest::FoundGuild { name: name.clone() });
    }
    assert_eq!(town.lines.len(), 10);

    town.wait(WRITE_WAIT);
    assert_eq!(town.lines.len(), WAITING_WRITES + 10);
    assert!(
        town.lines.values().flatten().all(|line| line.text == SocialError::NotStored.to_string())
    );
}

#[test]
fn a_change_whose_answer_was_lost_shows_once_it_is_read_back() {
    let mut town = Town::of(&["Ada", "Bea", "Cid"]);
    town.form_guild("Night Owls", &["Ada", "Bea", "Cid"]);
    town.database.health = Health::Forgetful;

    town.ask("Bea", SocialRequest::LeaveGuild);
    assert_eq!([town.guild("Ada"), town.guild("Bea")], ["Ada* Cid", ""]);

    town.ask("Ada", SocialRequest::RemoveFromGuild { name: "Cid".into() });
    assert_eq!([town.guild("Ada"), town.guild("Cid")], ["Ada*", ""]);
}

#[test]
fn a_world_that_falls_behind_loses_its_oldest_lines_and_gets_answers_that_fit_the_bus() {
    let mut town = Town::of(&["Ada"]);
    let lines = WAITING_BYTES / CHAT_CHARACTERS;
    for line in 0..lines {
        town.state.inform(town.id("Ada"), format_args!("{line:0CHAT_CHARACTERS$}"));
    }

    let answer = rmp_serde::to_vec_named(&town.state.poll_updates(WORLD, town.now)).unwrap();
    town.settle();

    assert!(answer.len() < protocol::limits::BUS_MESSAGE_BYTES / 2);
    let heard = town.heard("Ada");
    assert!(heard.len() < lines * 3 / 4);
    assert_eq!(heard.last().unwrap().parse::<usize>(), Ok(lines - 1));
}

#[test]
fn a_world_that_stops_fetching_is_forgotten_with_its_players() {
    let mut town = Town::of(&["Ada", "Bea"]);
    let moved = SocialEvent::Present { character: town.id("Bea"), name: "Bea".into() };
    town.state.handle_event(EngineId(2), moved, town.now);
    town.leave("Bea");
    town.whisper("Ada", "Bea", "Hello");
    assert_eq!(town.heard("Ada"), ["Ada: Hello"], "her old world cannot end her new stay");

    town.wait(WORLD_TIMEOUT);
    town.whisper("Ada", "Bea", "Hello");

    assert_eq!(town.heard("Ada"), ["Nobody called \"Bea\" is playing."]);
    assert!(town.state.poll_updates(EngineId(2), town.now).is_empty());
}

#[test]
fn a_pause_of_this_process_is_not_held_against_a_world() {
    let mut town = Town::of(&["Ada"]);

    town.now += WORLD_TIMEOUT * 2;
    town.wait(SECOND);
    town.say("Ada", ChatChannel::Nearby, "Hello");

    assert_eq!(town.heard("Ada"), ["Ada: Hello"]);
}
