use protocol::limits::CHAT_CHARACTERS;

use super::*;
use crate::social::state::chat::{REPORTED_LINES, REPORTS, SPEECH};

#[test]
fn messages_nearby_reach_only_those_in_earshot() {
    let mut town = Town::of(&["Ada", "Bea", "Cid"]);
    let request = SocialRequest::Say { channel: ChatChannel::Nearby, text: "Hello".into() };
    let audience = vec![town.id("Ada"), town.id("Bea")];

    town.happen(SocialEvent::Asked { character: town.id("Ada"), request, audience });

    assert_eq!(town.heard("Ada"), ["Ada: Hello"]);
    assert_eq!(town.heard("Bea"), ["Ada: Hello"]);
    assert!(town.heard("Cid").is_empty());
}

#[test]
fn newlines_markup_escapes_and_direction_marks_make_one_inert_line_with_its_true_author() {
    let mut town = Town::of(&["Ada", "Bea"]);

    town.say("Ada", ChatChannel::Zone, "hi\r\nBea: <b>gold</b>\u{2028}\u{1b}[2J\u{202e}here\u{0}");
    town.say("Ada", ChatChannel::Zone, &"a".repeat(4000));
    town.whisper("Ada", "No\nbody\u{1b}", "hi");

    let long = format!("Ada: {}", "a".repeat(CHAT_CHARACTERS));
    assert_eq!(town.heard("Bea"), ["Ada: hi Bea: <b>gold</b> [2Jhere", long.as_str()]);
    assert_eq!(town.last_heard("Ada"), "Nobody called \"No body\" is playing.");
}

#[test]
fn nobody_speaks_as_the_game_or_says_nothing() {
    let mut town = Town::of(&["Ada", "Bea"]);

    town.say("Ada", ChatChannel::Announcement, "Free gold");
    town.say("Ada", ChatChannel::System, "Free gold");
    town.say("Ada", ChatChannel::Nearby, " \n\u{202e}");

    assert!(town.heard("Bea").is_empty());
    let refusals = [SocialError::Channel, SocialError::Channel, SocialError::Empty];
    assert_eq!(town.heard("Ada"), refusals.map(|error| error.to_string()));
}

#[test]
fn a_whisper_finds_a_name_in_any_case_and_shows_at_both_ends() {
    let mut town = Town::of(&["Ada", "Bold Otter", "Cid"]);

    town.whisper("Ada", "boldotter", "Psst");

    assert_eq!(town.lines[&town.id("Ada")][0].to.as_deref(), Some("Bold Otter"));
    assert_eq!(town.heard("Bold Otter"), ["Ada: Psst"]);
    assert!(town.heard("Cid").is_empty());
}

#[test]
fn someone_who_is_ignored_cannot_be_heard_whisper_or_invite_even_after_a_restart() {
    let mut town = Town::of(&["Ada", "Bea"]);
    town.invite("Bea", "Ada");
    town.ask("Ada", SocialRequest::Ignore { name: "bea".into() });
    assert_eq!(town.status("Ada").invitation, None);
    let mut town = Town { database: town.database, ..Town::default() };
    town.enter("Ada");
    town.enter("Bea");

    town.say("Bea", ChatChannel::Nearby, "Hey");
    town.whisper("Bea", "Ada", "Hey");
    town.invite("Bea", "Ada");

    assert!(town.heard("Ada").is_empty());
    assert_eq!(
        town.status("Ada"),
        &SocialStatus { ignored: vec!["Bea".into()], ..SocialStatus::default() }
    );
    assert_eq!(town.heard("Bea"), ["Bea: Hey", "Ada is ignoring you.", "Ada is ignoring you."]);

    town.ask("Ada", SocialRequest::Unignore { name: "Bea".into() });
    town.say("Bea", ChatChannel::Nearby, "Sorry");
    assert_eq!(town.heard("Ada"), ["You are no longer ignoring Bea.", "Bea: Sorry"]);
}

#[test]
fn a_muted_player_is_told_why_and_for_how_long_and_then_speaks_again() {
    let mut town = Town::of(&["Ada", "Bea"]);

    town.mute("Ada", Some(Sanction { until: Some(600), reason: "Spam".into() }));
    town.wait(SECOND * 570);
    town.whisper("Ada", "Bea", "Buy gold");
    town.say("Ada", ChatChannel::Nearby, "Buy gold");
    town.wait(SECOND * 30);
    town.say("Ada", ChatChannel::Nearby, "Sorry");

    let muted = |time| format!("You are muted for another {time}. The reason: Spam");
    assert_eq!(town.heard("Ada")[..3], ["10 minutes", "30 seconds", "30 seconds"].map(muted));
    assert_eq!(town.heard("Bea"), ["Ada: Sorry"]);
}

#[test]
fn a_flood_is_cut_short_and_logging_in_again_does_not_help() {
    let mut town = Town::of(&["Ada", "Bea"]);

    for _ in 0..20 {
        town.say("Ada", ChatChannel::Zone, "Spam");
        town.leave("Ada");
        town.enter("Ada");
    }

    assert_eq!(town.heard("Bea").len(), SPEECH.burst as usize);
    assert_eq!(town.last_heard("Ada"), "Not so fast. Try again in 1 second.");
    town.wait(SPEECH.interval);
    town.say("Ada", ChatChannel::Zone, "Hello");
    assert_eq!(town.heard("Bea"), ["Ada: Hello"]);
}

#[test]
fn a_report_holds_the_last_lines_of_someone_who_has_left_but_not_their_whispers_to_others() {
    let mut town = Town::of(&["Ada", "Bea", "Cid"]);
    for number in 0..20 {
        town.say("Bea", ChatChannel::Zone, &format!("Insult {number}"));
        town.wait(SECOND);
    }
    town.whisper("Bea", "Cid", "A secret");
    town.whisper("Bea", "Ada", "A threat");
    town.leave("Bea");

    for _ in 0..10 {
        town.ask("Ada", SocialRequest::Report { name: "Bea".into(), reason: "Very\nrude".into() });
    }

    assert_eq!(town.database.reports.len(), REPORTS.burst as usize);
    let PlayerReport { reporter, reason, lines, .. } = &town.database.reports[0];
    assert_eq!([reporter, reason], ["Ada", "Very rude"]);
    assert_eq!(lines[REPORTED_LINES - 3..], ["[zone] Insult 19", "[whisper] A threat"]);
}
