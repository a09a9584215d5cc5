//! A database that is full, locked, gone or silent.

use realmcast_store::{Store, StoreError};
use tempfile::TempDir;
use tokio::time::timeout;

use crate::{
    harness::*,
    servers::{Server, breakable_link},
};

on_both_databases!(
    a_full_disk_loses_nothing_and_saving_resumes,
    signing_in_and_auditing_do_not_wait_for_a_writer,
    a_commit_that_is_abandoned_at_any_point_can_be_repeated,
);

async fn a_full_disk_loses_nothing_and_saving_resumes(realm: TestRealm) {
    let mut otter = realm.player("Otter").await;
    let axe = new_item();
    realm.commit(&[otter.loots(axe, 1)]).await;
    // PostgreSQL has no quota, so it is made to fail in a commit's last statement.
    let fill = "CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN RAISE disk_full; END';
                CREATE TRIGGER fill AFTER INSERT ON item_ledger EXECUTE FUNCTION fill()";
    match realm.is_sqlite() {
        true => realm.store.limit_pages(1).await.unwrap(),
        false => realm.execute(fill).await,
    }
    let writes = Vec::from_iter((0..500).map(|_| otter.loots(new_item(), 1)));

    for _retry in 0..3 {
        let error = realm.store.commit(&writes, &[]).await.unwrap_err();
        assert!(error.to_string().contains("full"), "{error}");
    }

    let audit = realm.store.audit().await.unwrap();
    assert_eq!((audit.ok, audit.items, audit.gold), (true, 1, 1));
    assert!(realm.store.account_of("Otter").await.unwrap().is_some());
    match realm.is_sqlite() {
        true => realm.store.limit_pages(1 << 30).await.unwrap(),
        false => realm.execute("DROP TRIGGER fill ON item_ledger").await,
    }
    realm.commit(&writes).await;
    let audit = realm.reopened().await.audit().await.unwrap();
    assert_eq!((audit.ok, audit.items, audit.gold), (true, 501, 501));
}

async fn signing_in_and_auditing_do_not_wait_for_a_writer(realm: TestRealm) {
    let mut otter = realm.player("Otter").await;
    let mut writer = realm.connect_directly().await;
    writer.execute("BEGIN; UPDATE accounts SET seen_at = 0; UPDATE characters SET kills = 0").await;
    let writes = [otter.loots(new_item(), 1)];
    let reads = async {
        assert!(realm.store.account_of("Otter").await.unwrap().is_some());
        assert_eq!(realm.store.audit().await.unwrap().items, 0);
        writer.execute("ROLLBACK").await;
    };

    tokio::join!(realm.commit(&writes), reads);

    assert_eq!(realm.store.audit().await.unwrap().items, 1);
}

async fn a_commit_that_is_abandoned_at_any_point_can_be_repeated(realm: TestRealm) {
    let mut otter = realm.player("Otter").await;
    for wakings in 0..30 {
        let writes = [otter.loots(new_item(), 1)];
        let mut commit = Box::pin(realm.store.commit(&writes, &[]));
        let mut left = wakings;
        std::future::poll_fn(|context| {
            left -= 1;
            let polled = commit.as_mut().poll(context).map(drop);
            if left < 0 { std::task::Poll::Ready(()) } else { polled }
        })
        .await;
        drop(commit);

        realm.commit(&writes).await;
    }

    let audit = realm.store.audit().await.unwrap();
    assert_eq!((audit.ok, audit.items, audit.gold), (true, 30, 30));
}

async fn realm_at(url: &str) -> TestRealm {
    let store = Store::open(url).await.unwrap();
    let folder = TempDir::new().unwrap();
    TestRealm { store, url: url.to_owned(), folder }
}

#[tokio::test]
async fn a_crashed_postgres_gives_errors_and_then_has_all_that_it_confirmed() {
    let Some(_) = postgres_server() else { return };
    let server = Server::create("postgres");
    let realm = realm_at(&server.url()).await;
    let mut otter = realm.player("Otter").await;
    let axe = new_item();
    let bow = new_item();
    realm.commit(&[otter.loots(axe, 1)]).await;
    realm.assert_clean().await;
    let writes = [otter.loots(bow, 1)];

    server.run("stop");
    assert!(timeout(HANG, realm.store.commit(&writes, &[])).await.unwrap().is_err());
    server.run("start");

    // The audit's connection is from before the crash.
    realm.assert_clean().await;
    realm.commit(&writes).await;
    assert_eq!(realm.wealth(&otter).await, (2, vec![axe, bow]));
}

#[tokio::test]
async fn a_silent_postgres_gives_errors_and_is_found_again() {
    let Some(direct) = TestRealm::postgres().await else { return };
    let (url, broken) = breakable_link(&direct.url).await;
    let realm = realm_at(&url).await;
    let mut otter = realm.player("Otter").await;
    let axe = new_item();
    let writes = [otter.loots(axe, 1)];
    realm.assert_clean().await;

    // A lock holds the commit in the middle of its transaction until the link is broken.
    let mut holder = direct.connect_directly().await;
    holder.execute("BEGIN; LOCK TABLE item_ledger").await;
    let cut = async {
        let waiting = "SELECT mode FROM pg_locks
                       WHERE relation = CAST('item_ledger' AS regclass) AND NOT granted";
        while holder.texts(waiting).await.is_empty() {}
        broken.send_replace(true);
        holder.close().await;
        realm.store.account_of("Otter").await
    };
    let both = async { tokio::join!(realm.store.commit(&writes, &[]), cut) };
    let outcomes = timeout(HANG, both).await.unwrap();

    assert!(matches!(outcomes, (Err(StoreError::Timeout), Err(StoreError::Timeout))));
    broken.send_replace(false);
    realm.commit(&writes).await;
    assert_eq!(realm.wealth(&otter).await, (1, vec![axe]));
}
