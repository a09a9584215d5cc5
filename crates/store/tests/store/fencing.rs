use realmcast_store::{JournalWrite, LedgerChange, LedgerReason};

use crate::harness::*;

on_both_databases!(
    a_world_that_lost_a_character_cannot_save_it,
    a_deleted_character_cannot_be_saved,
    a_trade_with_a_fenced_side_is_dropped_with_all_that_rests_on_it,
    of_two_racing_claims_only_one_can_save,
    a_write_that_cannot_be_true_fences_only_its_own_characters,
);

async fn a_world_that_lost_a_character_cannot_save_it(realm: TestRealm) {
    let mut old = realm.player("Otter").await;
    let mut new = Player::new(old.id, &realm.claim(old.id).await.unwrap());
    let axe = new_item();

    let writes = [old.loots(new_item(), 99), new.loots(axe, 1)];
    let committed = realm.store.commit(&writes, &[]).await.unwrap();

    assert_eq!(committed.fenced, [(old.id, old.epoch)].into());
    assert_eq!(realm.wealth(&new).await, (1, vec![axe]));
}

async fn a_deleted_character_cannot_be_saved(realm: TestRealm) {
    let mut otter = realm.player("Otter").await;
    realm.store.delete_character(otter.id).await.unwrap();

    let committed = realm.store.commit(&[otter.loots(new_item(), 1)], &[otter.id]).await.unwrap();

    assert_eq!(committed.fenced, [(otter.id, otter.epoch)].into());
    assert_eq!(committed.claimed, [None]);
    realm.assert_clean().await;
}

async fn a_trade_with_a_fenced_side_is_dropped_with_all_that_rests_on_it(realm: TestRealm) {
    let mut otter = realm.player("Otter").await;
    let mut heron = realm.player("Heron").await;
    let mut stoat = realm.player("Stoat").await;
    let axe = new_item();
    let bow = new_item();
    realm.commit(&[otter.loots(axe, 0)]).await;
    realm.claim(otter.id).await;
    let writes =
        [heron.loots(bow, 8), otter.trades(axe, &mut heron, 5), heron.trades(bow, &mut stoat, 0)];
    let everyone = [&otter, &heron, &stoat].map(|player| (player.id, player.epoch));

    for _repeat in 0..2 {
        assert_eq!(realm.store.commit(&writes, &[]).await.unwrap().fenced, everyone.into());
    }

    // A later commit cannot put another save in the place of the dropped one.
    stoat.sequence = 0;
    let late = realm.store.commit(&[stoat.loots(new_item(), 1)], &[]).await.unwrap();
    assert_eq!(late.fenced, [(stoat.id, stoat.epoch)].into());
    assert_eq!(realm.wealth(&otter).await, (0, vec![axe]));
    assert_eq!(realm.wealth(&heron).await, (8, vec![bow]));
    assert_eq!(realm.wealth(&stoat).await, (0, vec![]));
    assert_eq!(realm.store.audit().await.unwrap().trades, 0);
}

async fn of_two_racing_claims_only_one_can_save(realm: TestRealm) {
    let id = realm.guest("Otter").await.id;
    let worlds = [&realm.store, &realm.reopened().await];
    for round in 1..=10 {
        let claims = [id];
        let (one, two) =
            tokio::join!(worlds[0].commit(&[], &claims), worlds[1].commit(&[], &claims));
        let [mut one, mut two] = [one, two]
            .map(|committed| Player::new(id, committed.unwrap().claimed[0].as_ref().unwrap()));
        let loser = (id, one.epoch.min(two.epoch));

        let writes = ([one.loots(new_item(), 1)], [two.loots(new_item(), 1)]);
        let (one, two) =
            tokio::join!(worlds[0].commit(&writes.0, &[]), worlds[1].commit(&writes.1, &[]));

        let fenced = Vec::from_iter(one.unwrap().fenced.into_iter().chain(two.unwrap().fenced));
        assert_eq!(fenced, [loser]);
        assert_eq!(realm.store.audit().await.unwrap().items, round);
    }
}

async fn a_write_that_cannot_be_true_fences_only_its_own_characters(realm: TestRealm) {
    let mut honest = realm.player("Honest").await;
    let axe = new_item();
    realm.commit(&[honest.loots(axe, 1)]).await;
    let ids = [realm.guest("Otter").await.id, realm.guest("Heron").await.id];

    for fault in 0..8 {
        let mut otter = Player::new(ids[0], &realm.claim(ids[0]).await.unwrap());
        let mut heron = Player::new(ids[1], &realm.claim(ids[1]).await.unwrap());
        let write = match fault {
            0 => otter.loots(axe, 0),
            1 => otter.sells(axe, 1),
            2 => otter.trades(axe, &mut heron, 0),
            3 => otter.does(LedgerReason::Purchase, &[LedgerChange::Gold(-1)]),
            4 => otter.does(LedgerReason::Trade, &[gain(new_item())]),
            5 => {
                let windfall = otter.save(because(LedgerReason::Trade, &[LedgerChange::Gold(5)]));
                JournalWrite::Trade(Box::new([windfall, heron.save(vec![])]))
            }
            6 => {
                otter.totals.gold += 1;
                otter.does(LedgerReason::Loot, &[])
            }
            _ => {
                otter.sequence += 1;
                otter.loots(new_item(), 0)
            }
        };
        let culprits = write.saves().iter().map(|save| (save.character, save.epoch)).collect();

        let writes = [write, honest.does(LedgerReason::Loot, &[LedgerChange::Gold(1)])];
        let committed = realm.store.commit(&writes, &[]).await.unwrap();

        assert_eq!(committed.fenced, culprits, "fault {fault}");
        let audit = realm.store.audit().await.unwrap();
        assert_eq!((audit.ok, audit.items, audit.gold), (true, 1, honest.totals.gold));
    }
}
