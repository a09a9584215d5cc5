use glam::{Vec2, Vec3Swizzles};
use protocol::{
    CharacterId, LinkId, Seat, SessionId,
    calls::world::{DisconnectReason, ServerMessage},
    limits::SESSION_GRACE,
    play::{Command, Notice},
};
use realmcast_game_server::{Event, JournalEntry, JournalHealth, TickOutput};

use crate::harness::{CENTRE, Player, TestRealm, ZONE, east};

fn kill_a_slime(realm: &mut TestRealm, warrior: Player) -> TickOutput {
    let slime = realm.monster().id;
    realm.use_on(warrior, "axe", slime);
    realm.use_on(warrior, "whirlwind", slime);
    realm.use_on(warrior, "rend", slime)
}

fn attach(character: CharacterId, seat: u32) -> Event {
    Event::Attach { seat: (LinkId(2), Seat(seat)), character, session: SessionId(99), zone: None }
}

#[test]
fn a_kill_shows_only_once_it_is_stored() {
    let mut realm = TestRealm::with_monster("slime", "");
    let warrior = realm.player("warrior", east(2.0));

    let output = kill_a_slime(&mut realm, warrior);

    assert!(output.messages.is_empty() && realm.hud(warrior).saving);
    realm.next.events = output.answers();
    assert!(
        matches!(&realm.tick().messages[..], [(_, ServerMessage::Sheet(sheet))] if sheet.kills == 1)
    );
    assert!(!realm.hud(warrior).saving);
}

#[test]
fn a_full_journal_stops_rewards_and_entries_but_not_play() {
    let mut realm = TestRealm::with_monster("slime", "");
    let warrior = realm.player("warrior", east(2.0));
    realm.happen(Event::Saving(JournalHealth::Full));

    let output = kill_a_slime(&mut realm, warrior);

    assert_eq!(
        (realm.monster().health, output.journal, realm.hud(warrior).notice),
        (0, vec![], Some(Notice::NotSaving))
    );
    assert!(realm.happen(attach(CharacterId(7), 7)).attached[0].1.is_err());
}

#[test]
fn a_new_connection_takes_the_session_and_the_old_one_is_fenced_out() {
    let mut realm = TestRealm::with("");
    let old = realm.player("mage", CENTRE);

    let output = realm.happen(attach(old.character, 7));
    realm.walk(old, Vec2::X, 5);

    assert_eq!(output.attached[0].1.as_ref().unwrap().session, SessionId(0));
    assert_eq!(
        (output.unseated, output.journal),
        (vec![(old.seat, DisconnectReason::Replaced)], vec![])
    );
    assert_eq!(realm.see(old.entity).position, CENTRE);
}

#[test]
fn a_session_without_a_connection_waits_and_then_ends() {
    let mut realm = TestRealm::with("");
    let mage = realm.player("mage", CENTRE);

    realm.happen(Event::LinkClosed(mage.seat.0));
    realm.wait(SESSION_GRACE.as_secs_f32() - 1.0);
    assert_eq!(realm.realm.entities(ZONE).len(), 1);
    realm.wait(1.1);

    assert_eq!(realm.realm.entities(ZONE).len(), 0);
    assert_eq!(
        realm.happen(attach(mage.character, 7)).journal,
        [JournalEntry::Claim(mage.character)]
    );
}

#[test]
fn a_character_that_another_world_has_claimed_leaves_this_one() {
    let mut realm = TestRealm::with("");
    let mage = realm.player("mage", CENTRE);

    assert!(
        realm.happen(Event::Fenced { character: mage.character, epoch: 0 }).unseated.is_empty()
    );
    assert_eq!(
        realm.happen(Event::Fenced { character: mage.character, epoch: 1 }).unseated,
        [(mage.seat, DisconnectReason::Removed)]
    );
}

#[test]
fn a_saved_position_that_cannot_be_stood_on_becomes_the_safe_place() {
    let mut realm = TestRealm::with("ponds = [{ at = [64, 64], radius = 5 }]");

    for saved in [CENTRE.xz(), Vec2::NAN, Vec2::new(-3.0, 1e9)] {
        let mage = realm.player("mage", saved);
        assert!(realm.see(mage.entity).position.xz().distance(Vec2::splat(8.0)) <= 1.0, "{saved}");
    }
}

#[test]
fn a_command_that_is_sent_again_runs_once() {
    let mut realm = TestRealm::with("");
    let mage = realm.player("mage", CENTRE);
    let recall = || Event::Command { seat: mage.seat, id: 1, command: Command::Recall };

    realm.happen(recall());
    assert_eq!(realm.hud(mage).confirmed, 1);
    realm.walk(mage, Vec2::X, 60);
    realm.happen(recall());

    assert!((16.0..20.0).contains(&realm.see(mage.entity).position.x));
}
