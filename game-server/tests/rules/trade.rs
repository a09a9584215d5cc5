use protocol::play::{Command, Notice};

use crate::town::{Town, goods};

#[test]
fn a_trade_moves_everything_once_both_have_confirmed() {
    let mut town = Town::new();
    let [ada, bea] = ["Ada", "Bea"].map(|name| town.player(name));
    let revision = town.table([ada, bea], [goods(0, &[("potion", 2)]), goods(9, &[])]);

    town.command(ada, Command::ConfirmTrade { revision }).unwrap();
    assert_eq!(town.bag(bea), goods(20, &[("potion", 3)]));
    town.command(bea, Command::ConfirmTrade { revision }).unwrap();

    assert_eq!(town.bag(ada), goods(29, &[("potion", 1)]));
    assert_eq!(town.bag(bea), goods(11, &[("potion", 5)]));
    assert_eq!(town.audit().trades, 1);
}

#[test]
fn a_changed_offer_withdraws_what_was_confirmed() {
    let mut town = Town::new();
    let [ada, cheat] = ["Ada", "Cheat"].map(|name| town.player(name));
    let revision = town.table([ada, cheat], [goods(9, &[]), goods(0, &[("potion", 3)])]);

    town.command(cheat, Command::Offer(goods(0, &[]))).unwrap();

    assert_eq!(town.command(ada, Command::ConfirmTrade { revision }), Err(Notice::TradeChanged));
}

#[test]
fn what_was_sold_after_it_was_offered_cannot_be_traded_too() {
    let mut town = Town::new();
    let [ada, cheat] = ["Ada", "Cheat"].map(|name| town.player(name));
    let revision = town.table([ada, cheat], [goods(9, &[]), goods(0, &[("potion", 3)])]);

    town.command(cheat, Command::ConfirmTrade { revision }).unwrap();
    town.sell(cheat, "potion", 1).unwrap();

    assert_eq!(town.command(ada, Command::ConfirmTrade { revision }), Err(Notice::TradeChanged));
    assert_eq!(town.bag(ada), goods(20, &[("potion", 3)]));
}

#[test]
fn a_trade_into_a_full_bag_changes_nothing() {
    let mut town = Town::new();
    let [seller, buyer] = ["Seller", "Buyer"].map(|name| town.player(name));
    town.grant(seller, goods(0, &[("iron_axe", 2)]));
    town.grant(buyer, goods(0, &[("leather_cap", 18)]));

    let outcome = town.trade([seller, buyer], [goods(0, &[("iron_axe", 2)]), goods(5, &[])]);

    assert_eq!(outcome, Err(Notice::OtherBagFull));
    assert_eq!(town.bag(seller), goods(20, &[("iron_axe", 2), ("potion", 3)]));
    assert_eq!(town.bag(buyer), goods(20, &[("leather_cap", 18), ("potion", 3)]));
}

#[test]
fn a_trade_is_called_off_when_one_player_leaves() {
    let mut town = Town::new();
    let [ada, bea] = ["Ada", "Bea"].map(|name| town.player(name));
    let revision = town.table([ada, bea], [goods(9, &[]), goods(0, &[])]);

    town.command(bea, Command::ConfirmTrade { revision }).unwrap();
    town.log_out(bea);

    assert_eq!(town.command(ada, Command::ConfirmTrade { revision }), Err(Notice::NotTrading));
}
