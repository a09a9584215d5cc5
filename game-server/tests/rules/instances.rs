use std::sync::Arc;

use content::Pack;
use protocol::{CharacterId, LinkId, Seat, SessionId, Tick, calls::world::Attached, play::Notice};
use realmcast_game_server::{Event, Realm, TickInput};
use store::{AvatarState, ClaimedCharacter};

use crate::{
    harness::claimed,
    town::{TO_CAVE, Town},
};

/// Logs a player in who was saved in `zone`. Also gives how many were refused an instance.
fn log_in(realm: &mut Realm, number: u32, zone: &str) -> (Attached, u64) {
    let seat = (LinkId(1), Seat(number));
    let character = CharacterId(number.into());
    let stored = claimed("warrior", glam::Vec2::splat(30.0));
    let whereabouts = stored.avatar.clone().map(|saved| AvatarState { zone: zone.into(), ..saved });
    let events = vec![
        Event::Attach { seat, character, session: SessionId(number.into()), zone: None },
        Event::Claimed {
            character,
            claimed: Some(ClaimedCharacter { avatar: whereabouts, ..stored }),
        },
    ];
    let mut output = realm.step(&TickInput { events, inputs: Vec::new() });
    (output.attached.remove(0).1.unwrap(), output.refused_instances)
}

#[test]
fn dungeons_use_up_their_own_budget_and_public_zones_still_open() {
    let mut realm = Realm::new(Arc::new(Pack::bundled()), |_| None, 1, Tick::default());

    let mut entries = (0..4096).map(|number| (number, log_in(&mut realm, number, "depths")));
    let (dungeons, (turned_away, refusals)) =
        entries.find(|(_, (one, _))| one.spec.name != "depths").unwrap();

    assert!(dungeons > 254, "{dungeons}");
    assert_eq!((&*turned_away.spec.name, refusals), ("vale", 1));
    for (zone, number) in ["wilds", "ring"].into_iter().zip(5000..) {
        assert_eq!(log_in(&mut realm, number, zone).0.spec.name, zone);
    }
}

#[test]
fn one_who_logs_in_to_a_maze_is_told_that_the_game_is_a_new_one() {
    let mut realm = Realm::new(Arc::new(Pack::bundled()), |_| None, 1, Tick::default());

    assert_eq!(log_in(&mut realm, 1, "maze").0.hud.notice, Some(Notice::NewGame));
    assert_eq!(log_in(&mut realm, 2, "vale").0.hud.notice, None);
}

fn zones<const N: usize>(town: &Town, players: [CharacterId; N]) -> [String; N] {
    players.map(|player| town.views[&player].attached.spec.name.clone())
}

#[test]
fn whoever_leaves_the_party_is_sent_out_of_its_dungeon() {
    let mut town = Town::new();
    let players @ [ada, bea, _] = ["Ada", "Bea", "Cid"].map(|name| town.player(name));
    // The party takes over the dungeon that one of them had alone.
    town.put(bea, TO_CAVE);
    town.party(&players);
    for player in [ada, players[2]] {
        town.put(player, TO_CAVE);
    }
    assert_eq!(town.neighbours(ada), 3);

    town.party(&[ada, players[2]]);
    town.wait(0.3);
    assert_eq!(zones(&town, players), ["cave", "vale", "cave"]);

    // The last member keeps it.
    town.party(&[ada]);
    town.party(&[]);
    town.wait(0.3);
    assert_eq!(zones(&town, players), ["cave", "vale", "vale"]);
}
