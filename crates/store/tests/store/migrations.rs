//! Upgrades, during which the last release still uses the database.

use std::{fs, str::FromStr};

use protocol::{CharacterId, ItemId};
use realmcast_store::Store;
use sqlx::{
    ConnectOptions, Connection, PgConnection, migrate::Migrator, sqlite::SqliteConnectOptions,
};
use tempfile::TempDir;

use crate::harness::*;

static SQLITE: Migrator = sqlx::migrate!("../../migrations/sqlite");
static POSTGRES: Migrator = sqlx::migrate!("../../migrations/postgres");

const OLD_REALM: &str = "
    INSERT INTO accounts (id, tester, created_at, seen_at) VALUES (1, 0, 0, 0);
    INSERT INTO characters (id, account_id, ordinal, name, name_key, class, gold)
    VALUES (2, 1, 0, 'Otter', 'otter', 'mage', 5);
    INSERT INTO items (id, character_id, kind) VALUES (3, 2, 'axe');
    INSERT INTO item_ledger (character_id, epoch, sequence, time, reason, amount, item_id, kind)
    VALUES (2, 0, 0, 0, 'loot', 1, 3, 'axe');
    INSERT INTO gold_ledger (character_id, epoch, sequence, time, reason, amount)
    VALUES (2, 0, 0, 0, 'loot', 5)";

/// A migration that ran twice would fail, since its tables exist.
async fn assert_upgraded_whole_by_two_at_once(url: String, mut old: DirectConnection) {
    old.execute(OLD_REALM).await;
    let applied = "SELECT description FROM _sqlx_migrations";
    assert_eq!(old.texts(applied).await.len(), 1);
    old.close().await;

    let (store, other) = tokio::join!(Store::open(&url), Store::open(&url));

    let realm = TestRealm { store: store.unwrap(), url, folder: TempDir::new().unwrap() };
    assert_eq!(realm.connect_directly().await.texts(applied).await.len(), SQLITE.iter().count());
    let otter = realm.claim(CharacterId(2)).await.unwrap();
    assert_eq!((otter.totals.gold, otter.items), (5, vec![(ItemId(3), "axe".to_owned())]));
    realm.assert_clean().await;
    other.unwrap().record_play_sessions(&[(CharacterId(2), play_session("aa", 1))]).await.unwrap();
    assert_eq!(realm.store.play_sessions(None, None, 9).await.unwrap()[0].character, "Otter");
}

#[tokio::test]
async fn two_processes_upgrade_a_file_of_the_first_schema_once() {
    let folder = TempDir::new().unwrap();
    let url = format!("sqlite:{}/realm.db", folder.path().display());
    let options = SqliteConnectOptions::from_str(&url).unwrap().create_if_missing(true);
    let mut connection = options.connect().await.unwrap();
    SQLITE.run_direct(Some(1), &mut connection, false).await.unwrap();

    assert_upgraded_whole_by_two_at_once(url, DirectConnection::Sqlite(connection)).await;
}

#[tokio::test]
async fn two_processes_upgrade_a_postgres_of_the_first_schema_once() {
    let Some(url) = new_schema().await else { return };
    let mut connection = PgConnection::connect(&url).await.unwrap();
    POSTGRES.run_direct(Some(1), &mut connection, false).await.unwrap();

    assert_upgraded_whole_by_two_at_once(url, DirectConnection::Postgres(connection)).await;
}

#[test]
fn migrations_only_add() {
    for database in ["sqlite", "postgres"] {
        let folder = format!("{}/../../migrations/{database}", env!("CARGO_MANIFEST_DIR"));
        let files = Vec::from_iter(fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()));
        assert_eq!(files.len(), SQLITE.iter().count(), "each database needs every migration");
        for file in files {
            let text = fs::read_to_string(&file).unwrap().to_uppercase();
            let code = text.lines().filter_map(|line| line.split("--").next());
            let mut words =
                code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
            let removal = words.find(|word| ["DROP", "RENAME"].contains(word));
            assert_eq!(removal, None, "{} would break the last release", file.display());
        }
    }
}
