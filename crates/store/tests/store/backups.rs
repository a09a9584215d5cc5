use std::{cell::Cell, collections::BTreeMap, fs, path::PathBuf};

use protocol::EngineId;
use realmcast_store::{
    CharacterProgress, JournalWrite, PlayerReport, Sanction, ScoreSubmission, StoreError,
};

use crate::harness::*;

on_both_databases!(
    a_restored_realm_has_every_row_of_every_table,
    a_backup_taken_during_trades_holds_one_moment,
    a_realm_is_never_restored_over_another,
    a_bad_backup_restores_nothing,
);

/// A realm with something in every column.
async fn populated_realm() -> TestRealm {
    let realm = TestRealm::sqlite().await;
    let store = &realm.store;
    let mut otter = realm.player("Otter").await;
    let mut heron = realm.player("Heron").await;
    // More than are copied at once.
    let items = Vec::from_iter((0..6000).map(|_| new_item()));
    realm.commit(&Vec::from_iter(items.iter().map(|item| otter.loots(*item, 1)))).await;
    let mut save = otter.save(vec![]);
    save.progress = Some(CharacterProgress { started: true, ..CharacterProgress::default() });
    realm.commit(&[JournalWrite::Save(save), otter.trades(items[0], &mut heron, 0)]).await;

    let guest = store.find_character("Otter").await.unwrap().unwrap().account;
    let account = store.register(&credentials("Zoë"), Some(guest), "token").await.unwrap();
    let sanction = Sanction { until: Some(now() + 3600), reason: "007".into() };
    store.set_ban(account, Some(&sanction)).await.unwrap();
    store.set_mute(account, Some(&sanction)).await.unwrap();
    store.create_guild(&name("River Folk"), otter.id).await.unwrap();
    store.set_ignored(otter.id, heron.id, true).await.unwrap();
    store.log_admin_action("ban", "Otter", "spam").await.unwrap();
    let [reporter, subject, reason] = ["Heron", "Otter", "spam"].map(String::from);
    let report =
        PlayerReport { time: 5, reporter, subject, reason, lines: vec!["buy gold".into()] };
    store.file_report(&report).await.unwrap();
    store.ensure_realm_key().await.unwrap();
    store.record_uptime(5, 9).await.unwrap();
    store.set_setting("nodes", Some("2")).await.unwrap();
    store.store_pack(&[7; 32], &[0, 7]).await.unwrap();
    store.record_play_sessions(&[(otter.id, play_session("0123", 5))]).await.unwrap();
    let entries = BTreeMap::from([("\0".to_owned(), Some("\"high\"".to_owned()))]);
    store.save_script_entries("tide", &entries).await.unwrap();
    store
        .submit_scores("maze", &[ScoreSubmission { character: otter.id, score: 10, level: 1 }])
        .await
        .unwrap();
    store.acquire_lease("vale", None, EngineId(7)).await.unwrap();
    realm
}

async fn backup_of(realm: &TestRealm) -> PathBuf {
    let path = realm.folder.path().join("backup.db");
    realm.store.back_up(&path).await.unwrap();
    path
}

async fn a_restored_realm_has_every_row_of_every_table(target: TestRealm) {
    let source = populated_realm().await;
    let backup = backup_of(&source).await;
    let bytes = fs::read(&backup).unwrap();
    target.store.ensure_realm_key().await.unwrap();
    target.store.set_setting("nodes", Some("9")).await.unwrap();
    target.store.store_pack(&[9; 32], &[9]).await.unwrap();
    target.store.save_script_entries("golem", &BTreeMap::new()).await.unwrap();

    target.store.restore(&backup).await.unwrap();

    // The schema says what to compare, so that a table or column added later cannot be forgotten.
    let mut original = source.connect_directly().await;
    let mut restored = target.connect_directly().await;
    let tables = "SELECT name FROM sqlite_schema
                  WHERE type = 'table' AND name NOT GLOB '_*'
                  AND name NOT IN ('zone_leases', 'role_leases', 'streams', 'launches', 'signing_keys')";
    for table in original.texts(tables).await {
        let columns = format!(
            "SELECT 'COALESCE(CAST(' || IIF(type = 'REAL', 'CAST(ROUND(1000 * ' || name || ') AS BIGINT)', name)
                    || ' AS TEXT), ''null'')' FROM pragma_table_info('{table}')"
        );
        let columns = original.texts(&columns).await.join(" || ' ' || ");
        let rows = format!("SELECT {columns} FROM {table}");
        let mut expected = original.texts(&rows).await;
        let mut found = restored.texts(&rows).await;
        expected.sort();
        found.sort();
        assert!(!expected.is_empty() && found == expected, "{table}");
    }
    assert!(target.store.renew_leases(EngineId(7)).await.unwrap().is_empty());
    assert!(fs::read(&backup).unwrap() == bytes);
    target.assert_clean().await;
}

async fn a_backup_taken_during_trades_holds_one_moment(target: TestRealm) {
    let source = populated_realm().await;
    let mut vole = source.player("Vole").await;
    let mut stoat = source.player("Stoat").await;
    let confirmed = Cell::new(1);
    let mut trade = async || {
        let item = new_item();
        source.commit(&[vole.loots(item, 1), vole.trades(item, &mut stoat, 0)]).await;
        confirmed.set(confirmed.get() + 1);
    };
    trade().await;
    let admin = source.reopened().await;
    let backup = source.folder.path().join("backup.db");
    let before = confirmed.get();

    tokio::select! {
        () = async { loop { trade().await } } => {}
        outcome = admin.back_up(&backup) => outcome.unwrap(),
    }

    target.store.restore(&backup).await.unwrap();
    let audit = target.store.audit().await.unwrap();
    assert!(audit.ok && audit.trades >= before, "{audit:?}");
    assert_eq!((audit.items, audit.gold), (5999 + audit.trades, 5999 + audit.trades));
    let mut stoat = Player::new(stoat.id, &target.claim(stoat.id).await.unwrap());
    target.commit(&[stoat.loots(new_item(), 1)]).await;
}

async fn a_realm_is_never_restored_over_another(target: TestRealm) {
    let source = TestRealm::sqlite().await;
    source.guest("Otter").await;
    target.guest("Heron").await;

    let outcome = target.store.restore(&backup_of(&source).await).await;

    assert!(matches!(outcome, Err(StoreError::NotEmpty)));
    assert_eq!(target.store.find_character("Otter").await.unwrap(), None);
}

async fn a_bad_backup_restores_nothing(target: TestRealm) {
    let source = populated_realm().await;
    let good = backup_of(&source).await;
    let bytes = fs::read(&good).unwrap();
    let bad = source.folder.path().join("bad.db");
    assert!(matches!(target.store.restore(&bad).await, Err(StoreError::File { .. })));
    for contents in [&b""[..], b"not a database, but long enough", &bytes[..bytes.len() / 2]] {
        fs::write(&bad, contents).unwrap();
        let outcome = target.store.restore(&bad).await;
        assert!(matches!(outcome, Err(StoreError::BadBackup { .. })), "{outcome:?}");
    }

    // This one fails only when most of it has been copied.
    source.execute("PRAGMA foreign_keys = OFF; UPDATE ignores SET other_id = 1").await;
    fs::remove_file(&bad).unwrap();
    source.store.back_up(&bad).await.unwrap();
    assert!(matches!(target.store.restore(&bad).await, Err(StoreError::BadBackup { .. })));

    assert_eq!(target.store.find_character("Otter").await.unwrap(), None);
    target.store.restore(&good).await.unwrap();
}

#[tokio::test]
async fn a_backup_never_replaces_a_file() {
    let realm = TestRealm::sqlite().await;
    let path = realm.folder.path().join("notes.txt");
    fs::write(&path, "precious").unwrap();

    assert!(matches!(realm.store.back_up(&path).await, Err(StoreError::Exists(_))));

    assert_eq!(fs::read_to_string(&path).unwrap(), "precious");
}

#[tokio::test]
async fn postgres_is_left_to_its_own_backups() {
    let Some(realm) = TestRealm::postgres().await else { return };

    let outcome = realm.store.back_up(&realm.folder.path().join("backup.db")).await;

    assert!(matches!(outcome, Err(StoreError::NotSqlite)));
}
