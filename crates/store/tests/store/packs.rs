use protocol::limits::{PACK_BYTES, PACK_PIECE_BYTES};
use realmcast_store::StoreError;

use crate::harness::*;

on_both_databases!(
    a_setting_is_replaced_and_removed,
    a_pack_is_given_whole_or_not_at_all,
    the_three_whole_packs_that_were_pushed_last_are_kept,
);

async fn a_setting_is_replaced_and_removed(realm: TestRealm) {
    let store = &realm.store;
    store.set_setting("pack", Some("ab")).await.unwrap();

    for value in [Some("2"), Some(""), None] {
        store.set_setting("nodes", value).await.unwrap();
        assert_eq!(store.setting("nodes").await.unwrap().as_deref(), value);
    }

    assert_eq!(store.setting("pack").await.unwrap().as_deref(), Some("ab"));
}

async fn a_pack_is_given_whole_or_not_at_all(realm: TestRealm) {
    let store = &realm.store;
    let mut archive = vec![0; 2 * PACK_PIECE_BYTES + 7];
    fastrand::Rng::with_seed(1).fill(&mut archive);
    store.store_pack(&[1; 32], &archive).await.unwrap();
    assert!(store.pack(&[1; 32]).await.unwrap().as_ref() == Some(&archive));

    realm.execute("DELETE FROM pack_pieces WHERE number = 1").await;
    assert!(store.pack(&[1; 32]).await.unwrap().is_none());
    store.store_pack(&[1; 32], &archive).await.unwrap();
    assert!(store.pack(&[1; 32]).await.unwrap() == Some(archive));

    let outcome = store.store_pack(&[2; 32], &vec![0; PACK_BYTES + 1]).await;
    assert!(matches!(outcome, Err(StoreError::PackTooLarge)));
}

async fn the_three_whole_packs_that_were_pushed_last_are_kept(realm: TestRealm) {
    for pack in [1, 2, 3, 1] {
        realm.store.store_pack(&[pack; 32], &[pack]).await.unwrap();
    }
    realm.execute("INSERT INTO packs (hash, pieces, ordinal) VALUES ('interrupted', 1, 99)").await;

    realm.store.store_pack(&[4; 32], &[4]).await.unwrap();

    for pack in 1..=4 {
        let expected = (pack != 2).then(|| vec![pack]);
        assert_eq!(realm.store.pack(&[pack; 32]).await.unwrap(), expected);
    }
    assert_eq!(realm.connect_directly().await.texts("SELECT hex FROM pack_pieces").await.len(), 3);
}
