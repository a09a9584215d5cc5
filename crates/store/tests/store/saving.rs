use glam::Vec3;
use realmcast_store::{
    CharacterProgress, ClaimedCharacter, JournalWrite, LedgerChange, LedgerReason,
};

use crate::harness::*;

on_both_databases!(
    a_saved_character_is_there_after_a_restart,
    a_repeated_commit_counts_once,
    a_repeat_is_harmless_even_after_its_own_claim,
    an_item_can_be_looted_traded_and_sold_in_one_commit,
    a_crowd_is_saved_in_one_commit,
    a_position_that_cannot_be_read_locks_nobody_out,
    progress_that_cannot_be_read_is_kept_for_repair,
    odd_values_do_not_fail_a_commit,
);

fn progress() -> CharacterProgress {
    CharacterProgress {
        sold: vec![protocol::play::Lot { item: "axe".into(), count: 2 }],
        started: true,
        worn: vec!["axe".into()],
        quests: [("slimes \"and\" more".into(), vec![2, 0])].into(),
        finished: ["welcome".into()].into(),
    }
}

async fn a_saved_character_is_there_after_a_restart(realm: TestRealm) {
    let mut otter = realm.player("Otter").await;
    let axe = new_item();
    let mut first = otter.save(vec![]);
    first.progress = Some(progress());
    realm.commit(&[JournalWrite::Save(first), otter.loots(axe, 5)]).await;
    let last = otter.save(vec![]);
    realm.commit(&[JournalWrite::Save(last.clone())]).await;
    realm.store.close().await;

    let store = realm.reopened().await;

    let expected = ClaimedCharacter {
        name: "Otter".into(),
        class: "mage".into(),
        tester: false,
        banned: false,
        contact: Default::default(),
        avatar: Some(last.avatar.clone()),
        totals: otter.totals,
        progress: progress(),
        items: vec![(axe, "axe".into())],
        epoch: otter.epoch + 1,
    };
    assert_eq!(store.commit(&[], &[otter.id]).await.unwrap().claimed, [Some(expected)]);
    let place = store.saved_location(otter.id).await.unwrap();
    assert_eq!(place, Some(("vale".into(), last.avatar.position)));
}

async fn a_repeated_commit_counts_once(realm: TestRealm) {
    let mut otter = realm.player("Otter").await;
    let mut heron = realm.player("Heron").await;
    let axe = new_item();
    let bow = new_item();
    let writes = [
        otter.loots(axe, 1),
        heron.loots(bow, 9),
        otter.trades(axe, &mut heron, 4),
        heron.sells(bow, 2),
    ];

    for length in [3, 3, 4, 1, 4] {
        realm.commit(&writes[..length]).await;
    }

    assert_eq!(realm.wealth(&otter).await, (5, vec![]));
    assert_eq!(realm.wealth(&heron).await, (7, vec![axe]));
    assert_eq!(realm.store.audit().await.unwrap().trades, 1);
    realm.assert_clean().await;
}

async fn a_repeat_is_harmless_even_after_its_own_claim(realm: TestRealm) {
    let mut otter = realm.player("Otter").await;
    let mut heron = realm.player("Heron").await;
    let axe = new_item();
    let writes = [otter.loots(axe, 0), otter.trades(axe, &mut heron, 0)];
    realm.store.commit(&writes, &[otter.id]).await.unwrap();

    let repeat = realm.store.commit(&writes, &[otter.id]).await.unwrap();

    assert_eq!(repeat.fenced, [].into());
    realm.commit(&[heron.sells(axe, 3)]).await;
    realm.assert_clean().await;
}

async fn an_item_can_be_looted_traded_and_sold_in_one_commit(realm: TestRealm) {
    let mut otter = realm.player("Otter").await;
    let mut heron = realm.player("Heron").await;
    let axe = new_item();

    let writes = [otter.loots(axe, 1), otter.trades(axe, &mut heron, 0), heron.sells(axe, 6)];
    realm.commit(&writes).await;

    assert_eq!(realm.wealth(&otter).await, (1, vec![]));
    assert_eq!(realm.wealth(&heron).await, (6, vec![]));
    realm.assert_clean().await;
}

async fn a_crowd_is_saved_in_one_commit(realm: TestRealm) {
    let bots = (0..4000).map(|_| new_character("Bot", true)).collect();
    let ids =
        Vec::from_iter(realm.store.create_characters(bots).await.unwrap().iter().map(|bot| bot.id));
    let claimed = realm.store.commit(&[], &ids).await.unwrap().claimed;
    let bots = ids.iter().zip(claimed).map(|(id, claimed)| Player::new(*id, &claimed.unwrap()));

    realm.commit(&Vec::from_iter(bots.map(|mut bot| bot.loots(new_item(), 2)))).await;

    let audit = realm.store.audit().await.unwrap();
    assert_eq!((audit.ok, audit.items, audit.gold), (true, 4000, 8000));
    assert_eq!(realm.store.purge_testers().await.unwrap().len(), 4000);
    let audit = realm.store.audit().await.unwrap();
    assert_eq!((audit.ok, audit.items, audit.gold), (true, 0, 0));
}

async fn a_position_that_cannot_be_read_locks_nobody_out(realm: TestRealm) {
    let id = realm.guest("Otter").await.id;
    for damage in ["x = NULL", "z = 1e300", "health = -1"] {
        let mut otter = Player::new(id, &realm.claim(id).await.unwrap());
        realm.commit(&[otter.loots(new_item(), 1)]).await;
        realm.execute(&format!("UPDATE characters SET {damage}")).await;

        let claimed = realm.claim(id).await.unwrap();

        assert_eq!((claimed.avatar, claimed.totals), (None, otter.totals), "{damage}");
    }
}

async fn progress_that_cannot_be_read_is_kept_for_repair(realm: TestRealm) {
    let mut otter = realm.player("Otter").await;
    let heron = realm.player("Heron").await;
    let mut save = otter.save(vec![]);
    save.progress = Some(progress());
    realm.commit(&[JournalWrite::Save(save)]).await;
    realm.execute("UPDATE characters SET progress = '?' || progress").await;

    let claimed = realm.store.commit(&[], &[otter.id, heron.id]).await.unwrap().claimed;

    assert!(claimed[0].is_none() && claimed[1].is_some());
    realm.execute("UPDATE characters SET progress = substr(progress, 2)").await;
    assert_eq!(realm.claim(otter.id).await.unwrap().progress, progress());
}

async fn odd_values_do_not_fail_a_commit(realm: TestRealm) {
    let mut otter = realm.player("Otter").await;
    let item = protocol::ItemId(u64::MAX);
    let mut save =
        otter.save(because(LedgerReason::Grant, &[LedgerChange::Gain(item, "'007\"\\".into())]));
    save.avatar.zone = "va\0le".into();
    save.avatar.position = Vec3::new(f32::NAN, f32::NAN, f32::INFINITY).into();
    save.totals.experience = u64::MAX;

    realm.commit(&[JournalWrite::Save(save)]).await;

    let claimed = realm.claim(otter.id).await.unwrap();
    assert_eq!((claimed.avatar, claimed.totals.experience), (None, u64::MAX));
    assert_eq!(claimed.items, [(item, "'007\"\\".into())]);
}
