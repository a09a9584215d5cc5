use protocol::{
    CharacterId,
    calls::social::SocialUpdate,
    play::{Command, ContactRules, Notice, TradeView},
    script::{ScriptEffects, ScriptOrder},
};
use realmcast_game_server::Event;

use crate::town::{TO_MEADOW, Town};

fn ask(town: &mut Town, asker: CharacterId, name: &str) -> Result<(), Notice> {
    town.command(asker, Command::Trade { with: name.into() })
}

fn rule(town: &mut Town, character: CharacterId, is_muted: bool, ignored: &[CharacterId]) {
    let rules = ContactRules { is_muted, ignored: ignored.to_vec() };
    town.happen(Event::Social(SocialUpdate::Contact { character, rules }));
}

/// What `/roll` does.
fn roll(town: &mut Town, player: CharacterId) {
    let attached = &town.views[&player].attached;
    let orders = vec![ScriptOrder::Say {
        zone: attached.zone,
        near: attached.entity,
        text: "A roll".into(),
    }];
    town.happen(Event::Script(ScriptEffects {
        speaker: Some(player),
        orders,
        ..ScriptEffects::default()
    }));
}

fn view(town: &Town, player: CharacterId) -> Option<TradeView> {
    town.views[&player].trade.as_deref().cloned()
}

#[test]
fn one_who_is_ignored_reaches_the_other_by_no_trade_and_no_script() {
    let mut town = Town::new();
    let [ada, bea, cid] = ["Ada", "Bea", "Cid"].map(|name| town.player(name));
    ask(&mut town, ada, "Bea").unwrap();

    rule(&mut town, bea, false, &[ada]);
    roll(&mut town, ada);

    assert_eq!(ask(&mut town, ada, "Bea"), Err(Notice::Ignored));
    assert_eq!(view(&town, bea), None);
    assert_eq!([ada, bea, cid].map(|player| town.views[&player].lines.len()), [1, 0, 1]);
}

#[test]
fn a_muted_player_reaches_nobody_but_may_answer() {
    let mut town = Town::new();
    let [ada, bea] = ["Ada", "Bea"].map(|name| town.player(name));
    rule(&mut town, ada, true, &[]);

    roll(&mut town, ada);

    assert_eq!(town.views[&ada].attached.hud.notice, Some(Notice::Muted));
    assert!(town.views[&bea].lines.is_empty());
    assert_eq!(ask(&mut town, ada, "Bea"), Err(Notice::Muted));
    ask(&mut town, bea, "Ada").unwrap();
    ask(&mut town, ada, "Bea").unwrap();
    assert!(matches!(view(&town, bea), Some(TradeView::Open { .. })));
}

#[test]
fn the_rules_hold_from_the_first_tick_of_a_session_and_through_a_portal() {
    let mut town = Town::new();
    let [ada, bea] = ["Ada", "Bea"].map(|name| town.player(name));
    town.log_out(bea);
    town.runtime.block_on(town.store.set_ignored(bea, ada, true)).unwrap();
    town.log_in(bea);
    assert_eq!(ask(&mut town, ada, "Bea"), Err(Notice::Ignored));

    town.party(&[ada, bea]);
    [ada, bea].into_iter().for_each(|player| town.put(player, TO_MEADOW));

    assert_eq!(ask(&mut town, ada, "Bea"), Err(Notice::Ignored));
}

#[test]
fn a_request_that_stands_unanswered_blocks_no_other_trade() {
    let mut town = Town::new();
    let [pest, bea, cid] = ["Pest", "Bea", "Cid"].map(|name| town.player(name));
    ask(&mut town, pest, "Bea").unwrap();

    ask(&mut town, cid, "Bea").unwrap();
    assert_eq!(view(&town, bea), Some(TradeView::Asked { with: "Pest".into() }));
    town.command(bea, Command::CancelTrade).unwrap();
    ask(&mut town, pest, "Bea").unwrap();
    assert_eq!(view(&town, bea), Some(TradeView::Asked { with: "Cid".into() }));
    ask(&mut town, bea, "Cid").unwrap();

    assert!(matches!(view(&town, bea), Some(TradeView::Open { with, .. }) if with == "Cid"));
    assert_eq!(view(&town, pest), None);
}

#[test]
fn whatever_players_ask_both_sides_of_each_trade_agree() {
    const NAMES: [&str; 5] = ["Ada", "Bea", "Cid", "Dot", "Eve"];
    let mut town = Town::new();
    let players = NAMES.map(|name| town.player(name));
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..1500 {
        let one = random.usize(..5);
        let other = random.usize(..5);
        match random.u8(..8) {
            0 => rule(&mut town, players[one], random.u8(..4) == 0, &players[other..=other]),
            1 | 2 => _ = town.command(players[one], Command::CancelTrade),
            _ => _ = ask(&mut town, players[one], NAMES[other]),
        }

        let named =
            |name: &str| view(&town, players[NAMES.iter().position(|one| *one == name).unwrap()]);
        for name in NAMES {
            let agrees = match named(name) {
                None => true,
                Some(TradeView::Asking { with }) => {
                    matches!(named(&with), Some(TradeView::Asked { .. }))
                }
                Some(TradeView::Asked { with }) => {
                    named(&with) == Some(TradeView::Asking { with: name.into() })
                }
                Some(TradeView::Open { with, .. }) => {
                    matches!(named(&with), Some(TradeView::Open { with, .. }) if with == name)
                }
            };
            assert!(agrees, "{:?}", NAMES.map(named));
        }
    }
}

#[test]
fn a_load_tests_character_cannot_trade_with_a_players() {
    let mut town = Town::new();
    let ada = town.player("Ada");
    let bot =
        store::NewCharacter { name: "Bot".into(), class: "mage".into(), token: None, tester: true };
    let bot = town.runtime.block_on(town.store.create_characters(vec![bot])).unwrap()[0].id;
    town.log_in(bot);

    assert_eq!([ask(&mut town, bot, "Ada"), ask(&mut town, ada, "Bot")], [Err(Notice::Tester); 2]);
}
