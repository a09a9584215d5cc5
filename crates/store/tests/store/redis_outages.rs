//! A Redis that is misnamed, gone, emptied or silent.

use realmcast_store::{Coordinator, CoordinatorError, QueueSnapshot};
use tokio::time::timeout;

use crate::{
    coordination::{FIRST, LONG, OTTER, REALM, SECOND, redis_server, secret},
    harness::HANG,
    servers::{Server, breakable_link},
};

async fn open(url: &str) -> Result<Coordinator, CoordinatorError> {
    Coordinator::open(url, REALM, &secret()).await
}

async fn first_answer(coordinator: &Coordinator) -> QueueSnapshot {
    let asking = async {
        loop {
            match coordinator.snapshot(9).await {
                Ok(snapshot) => return snapshot,
                Err(_) => tokio::task::yield_now().await,
            }
        }
    };
    timeout(HANG, asking).await.unwrap()
}

#[tokio::test]
async fn a_redis_that_restarts_empty_is_found_again_and_honours_no_old_snapshot() {
    let Some(_) = redis_server() else { return };
    let server = Server::create("redis");
    let coordinator = open(&server.url()).await.unwrap();
    assert!(coordinator.acquire_lease("leader", FIRST, LONG).await.unwrap());
    coordinator.enqueue(OTTER, vec![], LONG, 9).await.unwrap();
    let old = coordinator.snapshot(0).await.unwrap().version;
    let slots = [(OTTER, vec![1])];

    server.run("stop");
    assert!(coordinator.snapshot(0).await.is_err());
    assert!(matches!(open(&server.url()).await, Err(CoordinatorError::Unreachable(_))));
    server.run("start");

    let snapshot = first_answer(&coordinator).await;
    assert_eq!(snapshot.queued, 0);
    assert!(!coordinator.reserve(old, &slots, LONG).await.unwrap());
    assert!(coordinator.reserve(snapshot.version, &slots, LONG).await.unwrap());
    assert!(coordinator.acquire_lease("leader", SECOND, LONG).await.unwrap());
}

#[tokio::test]
async fn a_silent_redis_gives_errors_and_is_found_again() {
    let Some(_) = redis_server() else { return };
    let server = Server::create("redis");
    let (url, broken) = breakable_link(&server.url()).await;
    let coordinator = open(&url).await.unwrap();
    coordinator.enqueue(OTTER, vec![], LONG, 9).await.unwrap();

    broken.send_replace(true);
    // The first has a connection, and the second must make one.
    for _call in 0..2 {
        assert!(matches!(
            timeout(HANG, coordinator.read_log()).await,
            Ok(Err(CoordinatorError::Timeout))
        ));
    }
    broken.send_replace(false);

    assert_eq!(first_answer(&coordinator).await.queued, 1);
}

#[tokio::test]
async fn a_bad_url_or_password_is_refused_and_not_shown() {
    let Some(server) = redis_server() else { return };
    let (_, address) = server.rsplit_once('@').unwrap();
    let malformed = [
        "hunter2".to_owned(),
        format!("redis://:hunter2@{address}?sslrootcert=ca.pem"),
        format!("redis://:hunter2@{address}/realm"),
        format!("redis://{address}/hunter2@{address}"),
        format!("redis://{address}?hunter2@{address}"),
    ];
    for url in malformed {
        assert!(matches!(open(&url).await, Err(CoordinatorError::UnknownUrl)), "{url}");
    }

    for url in [format!("redis://:hunter2@{address}"), format!("redis://{address}")] {
        assert!(matches!(open(&url).await, Err(CoordinatorError::Denied)), "{url}");
    }
}
