//! A database that is full, locked, gone or silent.

use std::{fs, process::Command, time::Duration};

use realmcast_store::{Store, StoreError};
use tempfile::TempDir;
use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
    sync::watch,
    time::timeout,
};

use crate::harness::*;

on_both_databases!(
    a_full_disk_loses_nothing_and_saving_resumes,
    signing_in_and_auditing_do_not_wait_for_a_writer,
    a_commit_that_is_abandoned_at_any_point_can_be_repeated,
);

/// Far more than an error should take. It only tells an error from a hang.
const HANG: Duration = Duration::from_secs(60);

async fn a_full_disk_loses_nothing_and_saving_resumes(realm: TestRealm) {
    let (mut otter, axe) = (realm.player("Otter").await, new_item());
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
    let mut writer = realm.outsider().await;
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
        let (mut commit, mut left) = (Box::pin(realm.store.commit(&writes, &[])), wakings);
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

/// A PostgreSQL of the test's own.
struct Server(String);

impl Server {
    fn script(arguments: &[&str]) -> String {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../ops/postgres");
        let output = Command::new(script).args(arguments).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        Self::script(&["remove", &self.0]);
    }
}

async fn realm_at(url: &str) -> TestRealm {
    let (store, folder) = (Store::open(url).await.unwrap(), TempDir::new().unwrap());
    TestRealm { store, url: url.to_owned(), folder }
}

#[tokio::test]
async fn a_crashed_postgres_gives_errors_and_then_has_all_that_it_confirmed() {
    let Some(_) = postgres_server() else { return };
    let server = Server(Server::script(&["create"]));
    let realm = realm_at(fs::read_to_string(format!("{}/url", server.0)).unwrap().trim()).await;
    let (mut otter, axe, bow) = (realm.player("Otter").await, new_item(), new_item());
    realm.commit(&[otter.loots(axe, 1)]).await;
    realm.assert_clean().await;
    let writes = [otter.loots(bow, 1)];

    Server::script(&["stop", &server.0]);
    assert!(timeout(HANG, realm.store.commit(&writes, &[])).await.unwrap().is_err());
    Server::script(&["start", &server.0]);

    // The audit's connection is from before the crash.
    realm.assert_clean().await;
    realm.commit(&writes).await;
    assert_eq!(realm.wealth(&otter).await, (2, vec![axe, bow]));
}

/// A way to the server at `url`. While the switch is on nothing passes, and the connections that it
/// cut never work again, though they stay open.
async fn breakable_link(url: &str) -> (String, watch::Sender<bool>) {
    let server = url.rsplit_once('@').unwrap().1.split('/').next().unwrap().to_owned();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = url.replace(&server, &listener.local_addr().unwrap().to_string());
    let (switch, broken) = watch::channel(false);
    tokio::spawn(async move {
        while let Ok((mut near, _)) = listener.accept().await {
            let (mut far, mut broken) =
                (TcpStream::connect(&server).await.unwrap(), broken.clone());
            tokio::spawn(async move {
                tokio::select! {
                    biased;
                    _ = broken.wait_for(|broken| *broken) => drop(far),
                    _ = copy_bidirectional(&mut near, &mut far) => return,
                }
                std::future::pending::<()>().await;
            });
        }
    });
    (url, switch)
}

#[tokio::test]
async fn a_silent_postgres_gives_errors_and_is_found_again() {
    let Some(direct) = TestRealm::postgres().await else { return };
    let (url, broken) = breakable_link(&direct.url).await;
    let realm = realm_at(&url).await;
    let (mut otter, axe) = (realm.player("Otter").await, new_item());
    let writes = [otter.loots(axe, 1)];
    realm.assert_clean().await;

    // A lock holds the commit in the middle of its transaction until the link is broken.
    let mut holder = direct.outsider().await;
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

    assert!(matches!(outcomes, (Err(StoreError::Silent), Err(StoreError::Silent))));
    broken.send_replace(false);
    realm.commit(&writes).await;
    assert_eq!(realm.wealth(&otter).await, (1, vec![axe]));
}
