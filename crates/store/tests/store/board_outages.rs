//! A Redis that is misnamed, gone, emptied or silent.

use realmcast_store::{Board, BoardError, Ledger};
use tokio::time::timeout;

use crate::{
    board::{FIRST, LONG, OTTER, SECOND, redis_server},
    harness::HANG,
    servers::{Server, breakable_link},
};

async fn first_answer(board: &Board) -> Ledger {
    let asking = async {
        loop {
            match board.survey(9).await {
                Ok(ledger) => return ledger,
                Err(_) => tokio::task::yield_now().await,
            }
        }
    };
    timeout(HANG, asking).await.unwrap()
}

#[tokio::test]
async fn a_redis_that_restarts_empty_is_found_again_and_honours_no_old_survey() {
    let Some(_) = redis_server() else { return };
    let server = Server::create("redis");
    let board =
        Board::open(&server.url(), crate::board::REALM, &crate::board::secret()).await.unwrap();
    assert!(board.lease("leader", FIRST, LONG).await.unwrap());
    board.enqueue(OTTER, vec![], LONG, 9).await.unwrap();
    let old = board.survey(0).await.unwrap().version;
    let places = [(OTTER, vec![1])];

    server.run("stop");
    assert!(board.survey(0).await.is_err());
    assert!(matches!(
        Board::open(&server.url(), crate::board::REALM, &crate::board::secret()).await,
        Err(BoardError::Unreachable(_))
    ));
    server.run("start");

    let ledger = first_answer(&board).await;
    assert_eq!(ledger.queued, 0);
    assert!(!board.reserve(old, &places, LONG).await.unwrap());
    assert!(board.reserve(ledger.version, &places, LONG).await.unwrap());
    assert!(board.lease("leader", SECOND, LONG).await.unwrap());
}

#[tokio::test]
async fn a_silent_redis_gives_errors_and_is_found_again() {
    let Some(_) = redis_server() else { return };
    let server = Server::create("redis");
    let (url, broken) = breakable_link(&server.url()).await;
    let board = Board::open(&url, crate::board::REALM, &crate::board::secret()).await.unwrap();
    board.enqueue(OTTER, vec![], LONG, 9).await.unwrap();

    broken.send_replace(true);
    // The first has a connection, and the second must make one.
    for _call in 0..2 {
        assert!(matches!(timeout(HANG, board.notes()).await, Ok(Err(BoardError::Silent))));
    }
    broken.send_replace(false);

    assert_eq!(first_answer(&board).await.queued, 1);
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
        assert!(
            matches!(
                Board::open(&url, crate::board::REALM, &crate::board::secret()).await,
                Err(BoardError::UnknownUrl)
            ),
            "{url}"
        );
    }

    for url in [format!("redis://:hunter2@{address}"), format!("redis://{address}")] {
        assert!(
            matches!(
                Board::open(&url, crate::board::REALM, &crate::board::secret()).await,
                Err(BoardError::Denied)
            ),
            "{url}"
        );
    }
}
