use std::collections::BTreeMap;

use protocol::limits::SCRIPT_STORE_BYTES;
use realmcast_store::{Store, StoreError};

use crate::harness::*;

on_both_databases!(
    a_reward_and_its_note_are_stored_together_or_not_at_all,
    a_script_finds_its_own_entries_after_a_restart,
    a_save_that_would_overfill_a_store_changes_nothing,
    of_two_saves_that_do_not_fit_together_one_is_refused,
);

async fn save(
    store: &Store,
    script: &str,
    changes: &[(&str, Option<&str>)],
) -> Result<(), StoreError> {
    let changes = changes.iter().map(|(key, value)| (key.to_string(), value.map(str::to_owned)));
    let changes = BTreeMap::from_iter(changes);
    store.save_script_entries(script, &changes).await
}

fn entries(pairs: &[(&str, &str)]) -> BTreeMap<String, String> {
    pairs.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect()
}

async fn a_script_finds_its_own_entries_after_a_restart(realm: TestRealm) {
    let store = &realm.store;
    let odd = "\0 'é\"";
    let first = [("height", Some("1")), ("moon", Some("true")), (odd, Some(odd))];
    save(store, "tide", &first).await.unwrap();
    save(store, "golem", &[("height", Some("9"))]).await.unwrap();

    save(store, "tide", &[("height", Some("2")), ("moon", None), ("sun", None)]).await.unwrap();

    let store = realm.reopened().await;
    let expected = entries(&[("height", "2"), (odd, odd)]);
    assert_eq!(store.script_entries("tide").await.unwrap(), expected);
    assert_eq!(store.script_entries("golem").await.unwrap(), entries(&[("height", "9")]));
    assert!(store.script_entries("cube").await.unwrap().is_empty());
}

async fn a_save_that_would_overfill_a_store_changes_nothing(realm: TestRealm) {
    // With two keys and a digit, and at two bytes a letter, this fills the store exactly.
    let store = &realm.store;
    let long = "é".repeat(SCRIPT_STORE_BYTES / 2 - 2);
    save(store, "tide", &[("a", Some("1")), ("bb", Some(long.as_str()))]).await.unwrap();

    let outcome = save(store, "tide", &[("a", Some("2")), ("c", Some(""))]).await;

    assert!(matches!(outcome, Err(StoreError::ScriptStoreFull)));
    let expected = entries(&[("a", "1"), ("bb", long.as_str())]);
    assert!(store.script_entries("tide").await.unwrap() == expected);
    save(store, "tide", &[("aa", Some(long.as_str())), ("bb", None)]).await.unwrap();
    save(store, "golem", &[("bb", Some(long.as_str()))]).await.unwrap();
}

async fn of_two_saves_that_do_not_fit_together_one_is_refused(realm: TestRealm) {
    let other = realm.reopened().await;
    let half = "7".repeat(SCRIPT_STORE_BYTES / 2);
    let left = [("left", Some(half.as_str()))];
    let right = [("right", Some(half.as_str()))];
    save(&other, "tide", &[]).await.unwrap();

    let outcomes = tokio::join!(save(&realm.store, "tide", &left), save(&other, "tide", &right));

    assert!(matches!(
        outcomes,
        (Ok(()), Err(StoreError::ScriptStoreFull)) | (Err(StoreError::ScriptStoreFull), Ok(()))
    ));
    assert_eq!(other.script_entries("tide").await.unwrap().len(), 1);
}

async fn a_reward_and_its_note_are_stored_together_or_not_at_all(realm: TestRealm) {
    use realmcast_store::{JournalWrite, ScriptWrite};
    let note = |text: &str, reward: Option<JournalWrite>| {
        let entries = [("given".to_owned(), Some(text.to_owned()))].into();
        let saves = reward.iter().flat_map(JournalWrite::saves).cloned().collect();
        JournalWrite::Script(ScriptWrite { script: "gifts".into(), entries, saves })
    };
    let noted = async || realm.store.script_entries("gifts").await.unwrap()["given"].clone();
    let mut otter = realm.player("Otter").await;
    let writes = [note("0", None), note("1", Some(otter.loots(new_item(), 5)))];

    // The answer to the first commit is lost.
    for _ in 0..2 {
        realm.commit(&writes).await;
        assert_eq!(noted().await, "1");
    }
    assert_eq!(realm.wealth(&otter).await.0, 5);

    // That look has claimed the character, as another world would.
    let late = [note("2", Some(otter.loots(new_item(), 5)))];
    assert_eq!(realm.store.commit(&late, &[]).await.unwrap().fenced.len(), 1);
    assert_eq!((noted().await, realm.wealth(&otter).await.0), ("1".to_owned(), 5));
}
