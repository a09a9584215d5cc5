use realmcast_store::ScoreSubmission;

use crate::harness::*;

on_both_databases!(a_table_keeps_each_characters_best_game_for_as_long_as_the_character);

async fn a_table_keeps_each_characters_best_game_for_as_long_as_the_character(realm: TestRealm) {
    let otter = realm.guest("Otter").await.id;
    let heron = realm.guest("Heron").await.id;
    let feats = [(otter, 900), (heron, 1200), (otter, 2400), (otter, 100)]
        .map(|(character, score)| ScoreSubmission { character, score, level: 1 });
    let table = async |zone, feats| {
        let best = realm.reopened().await.submit_scores(zone, feats).await.unwrap();
        best.into_iter().map(|entry| format!("{} {}", entry.name, entry.score)).collect::<Vec<_>>()
    };

    table("maze", &feats).await;
    assert_eq!(table("maze", &[]).await, ["Otter 2400", "Heron 1200"]);
    assert!(table("crypt", &[]).await.is_empty());

    realm.store.delete_character(otter).await.unwrap();
    assert_eq!(table("maze", &feats).await, ["Heron 1200"]);
}
