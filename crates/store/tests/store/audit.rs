use protocol::{CharacterId, ItemId};
use realmcast_store::{AuditReport, SaveReceipt};

use crate::harness::*;

on_both_databases!(
    honest_play_is_clean_even_after_deletions,
    every_kind_of_corruption_is_caught,
    an_audit_during_trades_sees_one_moment,
    a_receipt_is_honoured_only_by_exactly_what_it_says,
);

struct Market {
    otter: Player,
    heron: Player,
    /// Otter has it.
    kept: ItemId,
    /// Otter sold it to a vendor.
    sold: ItemId,
    /// Heron bought it from Otter, for 4 gold.
    traded: ItemId,
}

/// Leaves Otter with 37 gold, and Heron with 20.
async fn market(realm: &TestRealm) -> Market {
    let mut otter = realm.player("Otter").await;
    let mut heron = realm.player("Heron").await;
    let [kept, sold, traded] = [(); 3].map(|()| new_item());
    let loot = [kept, sold, traded].map(|item| otter.loots(item, 10));
    realm.commit(&loot).await;
    let deals =
        [heron.loots(new_item(), 24), otter.sells(sold, 3), otter.trades(traded, &mut heron, 4)];
    realm.commit(&deals).await;
    Market { otter, heron, kept, sold, traded }
}

async fn honest_play_is_clean_even_after_deletions(realm: TestRealm) {
    let Market { otter, .. } = market(&realm).await;
    let clean = |items, gold| AuditReport {
        ok: true,
        items,
        duplicated_items: 0,
        missing_items: 0,
        gold,
        gold_unaccounted: 0,
        trades: 1,
    };
    assert_eq!(realm.store.audit().await.unwrap(), clean(3, 57));

    realm.store.delete_character(otter.id).await.unwrap();
    assert_eq!(realm.store.audit().await.unwrap(), clean(2, 20));

    let heron = realm.store.find_character("Heron").await.unwrap().unwrap();
    realm.store.delete_account(heron.account).await.unwrap();
    assert_eq!(realm.store.audit().await.unwrap(), clean(0, 0));
}

async fn every_kind_of_corruption_is_caught(realm: TestRealm) {
    let Market { otter, heron, kept, sold, traded } = market(&realm).await;
    let otter = otter.id.0;
    let heron = heron.id.0;
    let kept = kept.0;
    let sold = sold.0;
    let traded = traded.0;
    let give = |to, item| format!("INSERT INTO items VALUES ({item}, {to}, 'axe');");
    let take = |item| format!("DELETE FROM items WHERE id = {item};");
    let pay = |to, gold| format!("UPDATE characters SET gold = gold + {gold} WHERE id = {to};");
    let item_entry = |of, reason, trade, amount, item| {
        format!(
            "INSERT INTO item_ledger VALUES ({of}, 1, 1, 0, '{reason}', {trade}, {amount}, {item}, 'axe');"
        )
    };
    let gold_entry = |of, reason, trade, gold| {
        pay(of, gold)
            + &format!(
                "INSERT INTO gold_ledger VALUES ({of}, 1, 1, 0, '{reason}', {trade}, {gold});"
            )
    };
    let real = "(SELECT id FROM trades)";

    // Each with the items duplicated, the items missing, and the gold unaccounted for.
    let corruptions = [
        ("a copy under a new id", give(otter, 7), (1, 0, 0)),
        ("an item back after its sale", give(otter, sold), (1, 0, 0)),
        ("an item with another owner", take(kept) + &give(heron, kept), (1, 1, 0)),
        ("a deleted item", take(kept), (0, 1, 0)),
        (
            "an item of a better kind",
            format!("UPDATE items SET kind = 'x' WHERE id = {kept}"),
            (1, 1, 0),
        ),
        (
            "an item made twice",
            give(heron, sold) + &item_entry(heron, "loot", "NULL", 1, sold),
            (1, 0, 0),
        ),
        ("more gold", pay(otter, 100), (0, 0, 100)),
        ("less gold", pay(otter, -7), (0, 0, 7)),
        ("gold moved", pay(otter, -7) + &pay(heron, 7), (0, 0, 14)),
        ("gold for no known reason", gold_entry(otter, "luck", "NULL", 9), (0, 0, 9)),
        (
            "an item added to a trade",
            give(heron, 7) + &item_entry(heron, "trade", real, 1, 7),
            (1, 0, 0),
        ),
        ("gold added to a trade", gold_entry(heron, "trade", real, 9), (0, 0, 9)),
        (
            "an item through a trade that never was",
            take(kept)
                + &give(heron, kept)
                + &item_entry(otter, "trade", "5", -1, kept)
                + &item_entry(heron, "trade", "5", 1, kept),
            (1, 0, 0),
        ),
        (
            "gold through a trade that never was",
            gold_entry(otter, "trade", "5", -9) + &gold_entry(heron, "trade", "5", 9),
            (0, 0, 9),
        ),
        (
            "a trade that only the seller stored",
            take(traded)
                + &pay(heron, 4)
                + &format!(
                    "DELETE FROM item_ledger WHERE reason = 'trade' AND character_id = {heron};
                     DELETE FROM gold_ledger WHERE reason = 'trade' AND character_id = {heron};"
                ),
            (0, 1, 4),
        ),
        (
            "a character deleted by hand",
            format!("DELETE FROM characters WHERE id = {heron}"),
            (0, 2, 20),
        ),
    ];

    let tables = ["characters", "items", "item_ledger", "gold_ledger"];
    let keep = tables.map(|table| format!("CREATE TABLE kept_{table} AS SELECT * FROM {table};"));
    let undo = tables.map(|table| {
        format!("DELETE FROM {table}; INSERT INTO {table} SELECT * FROM kept_{table};")
    });
    realm.execute(&keep.concat()).await;
    for (corruption, statements, expected) in corruptions {
        realm.execute(&statements).await;

        let audit = realm.store.audit().await.unwrap();

        let found = (audit.duplicated_items, audit.missing_items, audit.gold_unaccounted);
        assert_eq!((audit.ok, found), (false, expected), "{corruption}");
        realm.execute(&undo.concat()).await;
        realm.assert_clean().await;
    }
}

async fn an_audit_during_trades_sees_one_moment(realm: TestRealm) {
    let Market { mut otter, mut heron, .. } = market(&realm).await;
    let trading = async {
        loop {
            // Each commit adds one item, one gold and one trade.
            let item = new_item();
            realm.commit(&[otter.loots(item, 1), otter.trades(item, &mut heron, 0)]).await;
        }
    };
    let auditing = async {
        loop {
            let AuditReport { ok, items, gold, trades, .. } = realm.store.audit().await.unwrap();
            assert_eq!((ok, items, gold), (true, trades + 2, trades + 56));
            if trades > 40 {
                return;
            }
        }
    };

    tokio::select! { () = trading => {}, () = auditing => {} }
}

async fn a_receipt_is_honoured_only_by_exactly_what_it_says(realm: TestRealm) {
    let Market { mut otter, kept, .. } = market(&realm).await;
    let seen = SaveReceipt {
        character: otter.id,
        revision: (otter.epoch, otter.sequence),
        gold: 37,
        experience: 30,
        trades: 1,
        items: [("axe".into(), 1)].into(),
    };
    realm.commit(&[otter.sells(kept, 1)]).await;
    let epoch = realm.claim(otter.id).await.unwrap().epoch;
    let entered = SaveReceipt { revision: (epoch, 0), gold: 38, items: [].into(), ..seen.clone() };
    assert_eq!(realm.store.check_receipts(&[seen.clone(), entered.clone()]).await.unwrap(), []);

    let lost = [
        (SaveReceipt { gold: 38, ..seen.clone() }, "gold: 38 confirmed, 37 stored"),
        (SaveReceipt { experience: 31, ..seen.clone() }, "experience: 31 confirmed, 30 stored"),
        (SaveReceipt { trades: 2, ..seen.clone() }, "trades: 2 confirmed, 1 stored"),
        (
            SaveReceipt { items: [("bow".into(), 1)].into(), ..seen.clone() },
            "axe: 0 confirmed, 1 stored; bow: 1 confirmed, 0 stored",
        ),
        (SaveReceipt { revision: (epoch, 1), ..entered }, "save 1 of epoch 2 is not stored"),
        (SaveReceipt { character: CharacterId(1), ..seen }, "the character is not stored"),
    ];
    for (receipt, problem) in lost {
        let expected = [(receipt.character, problem.to_owned())];
        assert_eq!(realm.store.check_receipts(&[receipt]).await.unwrap(), expected);
    }
}
