use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};
use protocol::{
    limits::GOLD,
    play::{Command, Notice, Slot},
};
use realmcast_game_server::{Event, JournalHealth};

use crate::town::{SLIME, SQUARE, Town, WELL, goods, lot, text_of, town_files};

#[test]
fn a_vendor_sells_at_the_price_and_buys_at_a_quarter_of_it() {
    let mut town = Town::new();
    let ada = town.player("Ada");

    town.buy(ada, "potion", 2).unwrap();
    town.sell(ada, "potion", 4).unwrap();
    assert_eq!(town.bag(ada), goods(20 - 16 + 8, &[("potion", 1)]));

    town.put(ada, WELL);
    assert_eq!(town.buy(ada, "potion", 1), Err(Notice::OutOfRange));
}

#[test]
fn a_quantity_of_nothing_or_of_too_much_changes_no_balance() {
    let mut town = Town::new();
    let ada = town.player("Ada");
    town.grant(ada, goods(GOLD - 20, &[]));

    assert_eq!(town.buy(ada, "potion", 0), Err(Notice::NoQuantity));
    assert_eq!(town.sell(ada, "potion", 0), Err(Notice::NoQuantity));
    assert_eq!(town.buy(ada, "potion", u32::MAX), Err(Notice::BagFull));
    assert_eq!(town.sell(ada, "potion", u32::MAX), Err(Notice::NotOwned));
    assert_eq!(town.sell(ada, "potion", 1), Err(Notice::PurseFull));

    assert_eq!(town.bag(ada), goods(GOLD, &[("potion", 3)]));
}

#[test]
fn gear_changes_the_numbers_and_the_look_and_is_still_worn_next_time() {
    let mut town = Town::new();
    let ada = town.player("Ada");
    town.grant(ada, goods(0, &[("leather_cap", 1), ("iron_axe", 1), ("tusk_bow", 1)]));
    let equip = |item: &str| Command::Equip { item: item.into() };

    assert_eq!(town.command(ada, equip("iron_axe")), Err(Notice::LevelTooLow(2)));
    assert_eq!(town.command(ada, equip("tusk_bow")), Err(Notice::OtherClass));
    town.command(ada, equip("leather_cap")).unwrap();
    town.log_out(ada);
    town.log_in(ada);

    let attached = town.views[&ada].attached.clone();
    let seen = town.realm.entities(attached.zone).into_iter().find(|one| one.id == attached.entity);
    assert_eq!((attached.hud.max_health, attached.sheet.attributes.armor), (235, 5));
    assert!(seen.unwrap().appearance.gear[Slot::Head as usize].is_some());
}

#[test]
fn loot_that_does_not_fit_overflows_the_bag() {
    let mut town = Town::new();
    let ada = town.player("Ada");
    town.grant(ada, goods(0, &[("leather_cap", 19)]));

    town.kill_the_slime(ada);

    assert_eq!(town.bag(ada), goods(24, &[("jelly", 1), ("leather_cap", 19), ("potion", 3)]));
    assert_eq!(town.buy(ada, "leather_cap", 1), Err(Notice::BagFull));
}

#[test]
fn a_party_shares_experience_and_gold_and_takes_loot_in_turn() {
    let mut town = Town::new();
    let [ada, bea, far] = ["Ada", "Bea", "Far"].map(|name| town.player(name));
    town.party(&[ada, bea, far]);
    town.put(bea, SQUARE);
    town.put(far, SLIME + 60.0);

    town.kill_the_slime(ada);
    town.wait(9.0);
    town.kill_the_slime(ada);

    for sharer in [ada, bea] {
        assert_eq!(town.bag(sharer), goods(24, &[("jelly", 1), ("potion", 3)]));
        assert_eq!(town.sheet(sharer).experience, 8);
    }
    assert_eq!((town.sheet(far).experience, town.sheet(far).gold), (0, 20));
}

#[test]
fn while_the_database_is_away_combat_goes_on_and_nothing_changes_hands() {
    let mut town = Town::new();
    let [ada, bea] = ["Ada", "Bea"].map(|name| town.player(name));
    town.put(ada, SLIME - 2.0);
    town.put(bea, SLIME + 9.0);
    town.happen(Event::Saving(JournalHealth::Stalled));

    town.whirl(ada);

    assert_eq!(town.sheet(ada).kills, 1);
    assert_eq!(town.trade([ada, bea], [goods(5, &[]), goods(0, &[])]), Err(Notice::Stalled));
    assert_eq!(town.command(ada, Command::Discard(lot("potion", 1))), Err(Notice::Stalled));
}

#[test]
fn an_item_that_the_pack_loses_is_kept_for_its_return() {
    let mut town = Town::new();
    let mut with_hat = town_files();
    with_hat.insert("items.toml", text_of(&with_hat, "items.toml") + "\n[hat]\nname = 'Hat'\ndescription = 'Old.'\nicon = 'cap'\ncolor = '#ffffff'\nslot = 'head'");
    town.restart(&with_hat);
    let ada = town.player("Ada");
    town.grant(ada, goods(0, &[("hat", 1)]));
    town.command(ada, Command::Equip { item: "hat".into() }).unwrap();

    town.restart(&town_files());
    town.log_in(ada);
    town.command(ada, Command::AcceptQuest { quest: "errands".into() }).unwrap();
    assert_eq!(town.bag(ada), goods(20, &[("potion", 3)]));

    town.restart(&with_hat);
    town.log_in(ada);
    assert_eq!(town.bag(ada), goods(20, &[("hat", 1), ("potion", 3)]));
}

#[test]
fn an_item_that_the_pack_renames_is_still_worn_and_can_be_sold() {
    let with = |entry: &str| {
        let mut files = town_files();
        let entry = format!("\n{entry}\nname = 'Hat'\nslot = 'head'\nprice = 8");
        files.insert("items.toml", text_of(&files, "items.toml") + &entry);
        files
    };
    let mut town = Town::new();
    town.restart(&with("[hat]"));
    let ada = town.player("Ada");
    town.grant(ada, goods(0, &[("hat", 2)]));
    town.command(ada, Command::Equip { item: "hat".into() }).unwrap();

    town.restart(&with("[bonnet]\nreplaces = ['hat']"));
    town.log_in(ada);
    town.sell(ada, "bonnet", 1).unwrap();
    town.log_out(ada);
    town.log_in(ada);

    assert_eq!(town.sheet(ada).gear.iter().flatten().count(), 1);
    assert_eq!(town.bag(ada).gold, 22);
    assert!(town.audit().ok);
}

fn any_command() -> impl Strategy<Value = Command> {
    let lots = || {
        (select(&["potion", "leather_cap", "jelly"][..]), 0..4u32)
            .prop_map(|(item, count)| lot(item, count))
    };
    let villager = || "grocer".to_owned();
    prop_oneof![
        lots().prop_map(move |lot| Command::Buy { villager: villager(), lot }),
        lots().prop_map(move |lot| Command::Sell { villager: villager(), lot }),
        lots().prop_map(Command::Discard),
        lots().prop_map(|lot| Command::Equip { item: lot.item }),
        Just(Command::Unequip { slot: Slot::Head }),
        (0..30u64, vec(lots(), 0..3))
            .prop_map(|(gold, items)| Command::Offer(protocol::play::Goods { gold, items })),
        Just(Command::ConfirmTrade { revision: 0 }),
        Just(Command::ConfirmTrade { revision: 0 }),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn whatever_two_players_do_the_books_balance(commands in vec((0..2usize, any_command()), 60)) {
        let mut town = Town::new();
        let pair = ["Ada", "Bea"].map(|name| town.player(name));
        for (who, command) in commands {
            town.wait(0.3);
            let revision = match town.views[&pair[0]].trade.as_deref() {
                Some(protocol::play::TradeView::Open { revision, .. }) => *revision,
                _ => town.table(pair, Default::default()),
            };
            let is_confirming = matches!(command, Command::ConfirmTrade { .. });
            _ = town.command(pair[who], if is_confirming { Command::ConfirmTrade { revision } } else { command });
        }
        let views = pair.map(|player| town.bag(player));

        town.restart(&town_files());
        pair.into_iter().for_each(|player| town.log_in(player));

        prop_assert_eq!(pair.map(|player| town.bag(player)), views);
        prop_assert!(town.audit().ok);
    }
}

#[test]
fn what_was_sold_can_be_bought_back_for_what_it_fetched_even_after_a_restart() {
    use protocol::play::Command;
    let mut town = Town::new();
    let ada = town.player("Ada");
    town.grant(ada, goods(0, &[("iron_axe", 1)]));
    let before = town.bag(ada);
    let buy_back = |item, count| Command::BuyBack {
        villager: "grocer".into(),
        lot: crate::town::lot(item, count),
    };
    town.sell(ada, "iron_axe", 1).unwrap();
    town.restart(&crate::town::town_files());
    town.log_in(ada);

    assert_eq!(town.command(ada, buy_back("iron_axe", 2)), Err(Notice::NotSold));
    town.command(ada, buy_back("iron_axe", 1)).unwrap();

    assert_eq!((town.bag(ada), town.audit().ok), (before, true));
    assert_eq!(town.command(ada, buy_back("iron_axe", 1)), Err(Notice::NotSold));
}
