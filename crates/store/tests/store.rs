use glam::Vec2;
use protocol::CharacterId;
use realmcast_store::{Claimed, NewCharacter, Owned, Save, Store, StoreError, Whereabouts};
use tempfile::TempDir;

fn url(folder: &TempDir) -> String {
    format!("sqlite:{}/realm.db", folder.path().display())
}

async fn create(store: &Store, token: &str, tester: bool) -> Owned {
    let new = NewCharacter {
        name: "Otter".into(),
        class: "mage".into(),
        token: Some(token.into()),
        tester,
    };
    store.create(vec![new]).await.unwrap().remove(0)
}

async fn claim(store: &Store, character: CharacterId) -> Option<Claimed> {
    store.commit(&[], &[character]).await.unwrap().claimed.remove(0)
}

fn save(character: CharacterId, epoch: u32, sequence: u32, kills: u64) -> Save {
    let whereabouts =
        Whereabouts { zone: "vale".into(), position: Vec2::new(12.0, 34.5), health: 56 };
    Save { character, epoch, sequence, whereabouts, kills }
}

#[tokio::test]
async fn a_saved_character_is_there_after_a_restart() {
    let folder = TempDir::new().unwrap();
    let store = Store::open(&url(&folder)).await.unwrap();
    let otter = create(&store, "token", false).await;
    let epoch = claim(&store, otter.id).await.unwrap().epoch;
    let saves = [save(otter.id, epoch, 1, 2), save(otter.id, epoch, 2, 3)];
    for _repeat in 0..2 {
        assert!(store.commit(&saves, &[]).await.unwrap().fenced.is_empty());
    }
    store.close().await;

    let store = Store::open(&url(&folder)).await.unwrap();

    assert_eq!(store.character_of("token").await.unwrap(), Some(otter.clone()));
    let claimed = claim(&store, otter.id).await.unwrap();
    assert_eq!((claimed.kills, claimed.whereabouts), (3, Some(saves[1].whereabouts.clone())));
}

#[tokio::test]
async fn a_world_that_lost_a_character_cannot_save_it() {
    let store = Store::open("sqlite::memory:").await.unwrap();
    let otter = create(&store, "token", false).await.id;
    let old_epoch = claim(&store, otter).await.unwrap().epoch;
    claim(&store, otter).await;

    let committed = store.commit(&[save(otter, old_epoch, 9, 99)], &[]).await.unwrap();

    assert!(committed.fenced.contains(&otter));
    assert_eq!(claim(&store, otter).await.unwrap().kills, 0);
}

#[tokio::test]
async fn purging_removes_only_testers() {
    let store = Store::open("sqlite::memory:").await.unwrap();
    let (player, tester) = (create(&store, "one", false).await, create(&store, "two", true).await);
    assert_ne!(player.name, tester.name);

    assert_eq!(store.purge_testers().await.unwrap(), 1);

    assert!(claim(&store, player.id).await.is_some());
    assert!(claim(&store, tester.id).await.is_none());
}

#[tokio::test]
async fn a_database_from_a_newer_release_is_refused() {
    let folder = TempDir::new().unwrap();
    Store::open(&url(&folder)).await.unwrap().close().await;
    let pool = sqlx::SqlitePool::connect(&url(&folder)).await.unwrap();
    let future = "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time) VALUES (9999, '', 1, x'', 0)";
    sqlx::query(future).execute(&pool).await.unwrap();

    assert!(matches!(Store::open(&url(&folder)).await, Err(StoreError::Newer)));
}
