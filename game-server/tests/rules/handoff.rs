use protocol::{LinkId, Seat, SessionId, play::Command};
use realmcast_game_server::Event;

use crate::town::{TO_CAVE, Town, goods, town_files};

fn elsewhere(zone: &str) -> Event {
    Event::Host { zone: zone.into(), is_here: false }
}

#[test]
fn a_portal_to_another_worlds_zone_saves_the_character_there_and_the_session_goes_on() {
    let mut town = Town::new();
    let ada = town.player("Ada");
    town.buy(ada, "potion", 1).unwrap();
    town.happen(elsewhere("cave"));

    town.put(ada, TO_CAVE);
    let departure = town.departures.pop().unwrap();
    assert_eq!((town.neighbours(ada), &*departure.zone), (0, "cave"));

    town.restart(&town_files());
    let session = departure.session;
    let last_command = departure.last_command;
    town.happen(Event::Resume {
        seat: (LinkId(2), Seat(0)),
        character: ada,
        session,
        last_command,
    });
    let attached = &town.views[&ada].attached;
    assert_eq!(
        (&*attached.spec.name, attached.session, attached.hud.confirmed),
        ("cave", SessionId(1), 1)
    );
    assert_eq!(town.bag(ada), goods(12, &[("potion", 4)]));
}

#[test]
fn a_world_that_gives_a_zone_up_sends_on_those_in_it_and_keeps_the_rest() {
    let mut town = Town::new();
    let [ada, bea] = ["Ada", "Bea"].map(|name| town.player(name));
    town.put(bea, TO_CAVE);

    town.happen(elsewhere("vale"));

    assert_eq!(town.departures.iter().map(|one| one.character).collect::<Vec<_>>(), [ada]);
    assert_eq!([ada, bea].map(|player| town.neighbours(player)), [0, 1]);
}

#[test]
fn a_move_to_another_node_keeps_an_open_trade() {
    let mut town = Town::new();
    let [ada, bea] = ["Ada", "Bea"].map(|name| town.player(name));
    let revision = town.table([ada, bea], [goods(9, &[]), goods(0, &[])]);

    town.happen(Event::Reseat {
        seat: (LinkId(2), Seat(0)),
        character: bea,
        session: town.views[&bea].attached.session,
    });

    assert!(town.views[&bea].trade.is_some());
    [ada, bea]
        .into_iter()
        .try_for_each(|trader| town.command(trader, Command::ConfirmTrade { revision }))
        .unwrap();
    assert_eq!(town.sheet(bea).gold, 29);
}
