use protocol::CharacterId;
use realmcast_store::{SocialProfile, StoreError};

use crate::harness::*;

on_both_databases!(
    the_longest_serving_member_comes_first,
    a_guild_ends_with_its_last_member,
    ignoring_lasts_until_it_is_undone_or_the_other_is_deleted,
);

async fn the_longest_serving_member_comes_first(realm: TestRealm) {
    let store = &realm.store;
    let otter = realm.guest("Otter").await.id;
    let heron = realm.guest("Heron").await.id;
    let guild = store.create_guild(&name("River Folk"), otter).await.unwrap();
    let members = async || store.guild(guild).await.unwrap().unwrap().members;

    store.join_guild(guild, heron).await.unwrap();
    store.join_guild(guild, otter).await.unwrap();
    assert_eq!(members().await, [(otter, "Otter".into()), (heron, "Heron".into())]);

    store.leave_guild(otter).await.unwrap();
    store.join_guild(guild, otter).await.unwrap();
    assert_eq!(members().await, [(heron, "Heron".into()), (otter, "Otter".into())]);
    assert_eq!(store.social_profiles(&[otter]).await.unwrap()[&otter].guild, Some(guild));
}

async fn a_guild_ends_with_its_last_member(realm: TestRealm) {
    let store = &realm.store;
    let title = name("River Folk");
    let otter = realm.guest("Otter").await.id;
    let heron = realm.guest("Heron").await.id;
    let guild = store.create_guild(&title, otter).await.unwrap();
    store.join_guild(guild, heron).await.unwrap();

    tokio::try_join!(store.leave_guild(otter), store.delete_character(heron)).unwrap();

    assert_eq!(store.guild(guild).await.unwrap(), None);
    assert!(matches!(store.join_guild(guild, otter).await, Err(StoreError::Deleted)));
    store.create_guild(&title, otter).await.unwrap();
}

async fn ignoring_lasts_until_it_is_undone_or_the_other_is_deleted(realm: TestRealm) {
    let store = &realm.store;
    let otter = realm.guest("Otter").await.id;
    let mut others = Vec::new();
    for text in ["Heron", "Stoat", "Vole"] {
        others.push(realm.guest(text).await.id);
    }
    for other in others.iter().chain(&others) {
        store.set_ignored(otter, *other, true).await.unwrap();
    }

    store.set_ignored(otter, others[1], false).await.unwrap();
    store.delete_character(others[2]).await.unwrap();

    let ignoring =
        SocialProfile { ignored: vec![(others[0], "Heron".into())], ..SocialProfile::default() };
    let standings = store.social_profiles(&[otter, others[0], CharacterId(1)]).await.unwrap();
    assert_eq!(standings, [(otter, ignoring), (others[0], SocialProfile::default())].into());
}
