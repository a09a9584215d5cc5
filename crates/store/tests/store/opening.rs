use std::{collections::BTreeMap, fs, path::PathBuf};

use realmcast_store::{Store, StoreError};
use tempfile::TempDir;

use crate::harness::*;

on_both_databases!(a_database_from_a_newer_release_is_refused);

const UPGRADE: &str = "INSERT INTO _sqlx_migrations
    (version, description, success, checksum, execution_time)
    SELECT 9999, '', success, checksum, 0 FROM _sqlx_migrations LIMIT 1";

async fn a_database_from_a_newer_release_is_refused(realm: TestRealm) {
    realm.execute(UPGRADE).await;

    assert!(matches!(Store::open(&realm.url).await, Err(StoreError::NewerSchema)));
}

/// All but SQLite's index of its log, which is shared memory and holds no data.
fn files(folder: &TempDir) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| !path.ends_with("realm.db-shm"));
    paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

async fn assert_refused_untouched(folder: &TempDir) {
    let before = files(folder);
    let path = folder.path().join("realm.db");

    let opened = Store::open(&format!("sqlite:{}", path.display())).await;
    let restored = TestRealm::sqlite().await.store.restore(&path).await;

    assert!(matches!(
        (opened, restored),
        (Err(StoreError::NewerSchema), Err(StoreError::NewerSchema))
    ));
    assert!(files(folder) == before);
}

#[tokio::test]
async fn a_newer_file_keeps_every_byte_in_either_journal_mode() {
    for mode in ["WAL", "DELETE"] {
        let realm = TestRealm::sqlite().await;
        realm.store.close().await;
        realm.execute(&format!("{UPGRADE}; PRAGMA journal_mode = {mode}")).await;

        assert_refused_untouched(&realm.folder).await;
    }
}

#[tokio::test]
async fn a_newer_file_keeps_the_log_that_a_crash_left() {
    let realm = TestRealm::sqlite().await;
    let crashed = TempDir::new().unwrap();
    realm.execute(UPGRADE).await;
    for file in ["realm.db", "realm.db-wal"] {
        fs::copy(realm.folder.path().join(file), crashed.path().join(file)).unwrap();
    }

    assert_refused_untouched(&crashed).await;
}

#[tokio::test]
async fn processes_that_start_together_both_open_a_new_database() {
    let folder = TempDir::new().unwrap();
    let files = (0..20).map(|number| format!("sqlite:{}/{number}.db", folder.path().display()));
    for url in files.chain(new_schema().await) {
        let starts =
            [url.clone(), url].map(|url| tokio::spawn(async move { Store::open(&url).await }));

        for start in starts {
            assert!(start.await.unwrap().unwrap().audit().await.unwrap().ok);
        }
    }
}

#[tokio::test]
async fn a_database_in_memory_outlives_a_refused_change() {
    let store = Store::open("sqlite::memory:").await.unwrap();
    let account = store.register(&credentials("Ada"), None, "token").await.unwrap();

    assert!(store.register(&credentials("Ada"), None, "other").await.is_err());

    assert_eq!(store.account_of("token").await.unwrap().unwrap().id, account);
}

#[tokio::test]
async fn no_error_shows_the_password() {
    let malformed = [
        "mysql://ada:hunter2@127.0.0.1/realm",
        "postgres://ada:hunter2@127.0.0.1:port/realm",
        "postgres://127.0.0.1:1/hunter2@127.0.0.1/realm",
        "hunter2",
    ];
    for url in malformed {
        assert!(matches!(Store::open(url).await, Err(StoreError::UnknownUrl)), "{url}");
    }

    let Some(server) = postgres_server() else { return };
    let (_, address) = server.rsplit_once('@').unwrap();
    let error = Store::open(&format!("postgres://ada:hunter2@{address}")).await.err().unwrap();
    let shown = format!("{error} {error:?}");
    assert!(shown.contains("ada") && !shown.contains("hunter2"), "{shown}");
}
