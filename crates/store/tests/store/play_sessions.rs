use std::collections::HashMap;

use protocol::api::PlaySession;

use crate::harness::*;

on_both_databases!(
    a_play_session_is_recorded_once_with_its_characters_name,
    play_sessions_are_found_by_session_and_character_newest_first,
    play_sessions_go_with_age_and_with_their_character,
);

async fn beginnings(realm: &TestRealm, session: Option<&str>, name: Option<&str>) -> Vec<u64> {
    let stays = realm.store.play_sessions(session, name, 3).await.unwrap();
    stays.iter().map(|stay| stay.began).collect()
}

async fn a_play_session_is_recorded_once_with_its_characters_name(realm: TestRealm) {
    let otter = realm.guest("Otter").await.id;
    let first = PlaySession { loss: f32::NAN, ..play_session("abcdef01", 100) };
    let again = PlaySession { end: "node_lost".into(), ..first.clone() };

    realm
        .store
        .record_play_sessions(&[(otter, first.clone()), (otter, again.clone())])
        .await
        .unwrap();
    realm.store.record_play_sessions(&[(otter, again)]).await.unwrap();

    let expected = PlaySession { character: "Otter".into(), loss: 0.0, ..first };
    assert_eq!(realm.store.play_sessions(None, None, 9).await.unwrap(), [expected]);
}

async fn play_sessions_are_found_by_session_and_character_newest_first(realm: TestRealm) {
    let otter = realm.guest("Otter").await.id;
    let heron = realm.guest("Heron").await.id;
    let stays = [
        (otter, play_session("abcdef01", 2)),
        (otter, play_session("abcdee99", 1)),
        (heron, play_session("abcdefff", 4)),
        (otter, play_session("abcdef01", 3)),
    ];
    realm.store.record_play_sessions(&stays).await.unwrap();

    assert_eq!(beginnings(&realm, None, None).await, [4, 3, 2]);
    assert_eq!(beginnings(&realm, Some("abcdee99"), None).await, [1]);
    assert_eq!(beginnings(&realm, None, Some("OTTER")).await, [3, 2, 1]);
    assert_eq!(beginnings(&realm, Some("ABCDEF"), Some("Otter")).await, [3, 2]);
    assert!(beginnings(&realm, Some("%"), None).await.is_empty());
}

async fn play_sessions_go_with_age_and_with_their_character(realm: TestRealm) {
    let otter = realm.guest("Otter").await.id;
    let heron = realm.guest("Heron").await.id;
    // More than are forgotten at once.
    let stays = Vec::from_iter((0..=6000).map(|began| (otter, play_session("aa", began))));
    realm.store.record_play_sessions(&stays).await.unwrap();
    realm.store.record_play_sessions(&[(heron, play_session("bb", 7000))]).await.unwrap();

    realm.store.prune_play_sessions(play_session("aa", 6000).ended).await.unwrap();
    realm.store.delete_character(heron).await.unwrap();
    let late = [(heron, play_session("bb", 8000)), (otter, play_session("aa", 9000))];
    realm.store.record_play_sessions(&late).await.unwrap();

    assert_eq!(beginnings(&realm, None, None).await, [9000, 6000]);
    assert_eq!(
        realm.connect_directly().await.texts("SELECT session FROM stays").await,
        ["aa", "aa"]
    );
    let names = realm.store.names_of(&[otter, heron]).await.unwrap();
    assert_eq!(names, HashMap::from([(otter, "Otter".to_owned())]));
}
