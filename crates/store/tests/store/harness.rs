//! Fresh databases of either kind, and players who make saves as a world would.

use std::{
    env,
    io::{Write as _, stderr},
    str::FromStr,
    sync::{
        Once,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, SystemTime},
};

use glam::Vec3;
use protocol::{CharacterId, ItemId, api::PlaySession, play::Name};
use realmcast_store::{
    AvatarState, CharacterSave, CharacterTotals, ClaimedCharacter, Credentials, JournalWrite,
    LedgerChange, LedgerReason, NewCharacter, OwnedCharacter, Store,
};
use sqlx::{
    AssertSqlSafe, ConnectOptions, Connection, PgConnection, SqliteConnection,
    sqlite::SqliteConnectOptions,
};
use tempfile::TempDir;

/// Far more than an error should take. It only tells an error from a hang.
pub(crate) const HANG: Duration = Duration::from_secs(60);

/// Makes each `async fn(TestRealm)` into two tests, `NAME::sqlite` and `NAME::postgres`.
macro_rules! on_both_databases {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use crate::harness::TestRealm;

            #[tokio::test]
            async fn sqlite() {
                super::$test(TestRealm::sqlite().await).await;
            }

            #[tokio::test]
            async fn postgres() {
                if let Some(realm) = TestRealm::postgres().await {
                    super::$test(realm).await;
                }
            }
        }
    )*};
}
pub(crate) use on_both_databases;

/// The server for tests. Without one they are skipped, except in CI.
pub(crate) fn postgres_server() -> Option<String> {
    static WARNING: Once = Once::new();
    let url = env::var("TEST_POSTGRES_URL").ok();
    if url.is_none() {
        let advice = "TEST_POSTGRES_URL is not set; put ops/with-postgres before the command";
        assert_ne!(env::var("CI").as_deref(), Ok("true"), "{advice}");
        // Written directly, since the test runner hides what a passing test prints.
        WARNING.call_once(|| _ = writeln!(stderr(), "SKIPPED on PostgreSQL: {advice}"));
    }
    url
}

pub(crate) struct TestRealm {
    pub(crate) store: Store,
    pub(crate) url: String,
    pub(crate) folder: TempDir,
}

impl TestRealm {
    pub(crate) async fn sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        let url = format!("sqlite:{}/realm.db", folder.path().display());
        Self { store: Store::open(&url).await.unwrap(), url, folder }
    }

    pub(crate) async fn postgres() -> Option<Self> {
        let url = new_schema().await?;
        Some(Self { store: Store::open(&url).await.unwrap(), url, folder: TempDir::new().unwrap() })
    }

    pub(crate) fn is_sqlite(&self) -> bool {
        self.url.starts_with("sqlite:")
    }

    /// The store as another process, or this one after a restart, would have it.
    pub(crate) async fn reopened(&self) -> Store {
        Store::open(&self.url).await.unwrap()
    }

    /// Changes the database behind the store's back.
    pub(crate) async fn execute(&self, statements: &str) {
        let mut direct = self.connect_directly().await;
        direct.execute(statements).await;
        direct.close().await;
    }

    pub(crate) async fn connect_directly(&self) -> DirectConnection {
        match self.is_sqlite() {
            true => {
                let options = SqliteConnectOptions::from_str(&self.url).unwrap();
                DirectConnection::Sqlite(options.connect().await.unwrap())
            }
            false => DirectConnection::Postgres(PgConnection::connect(&self.url).await.unwrap()),
        }
    }

    /// A guest whose token is its name.
    pub(crate) async fn guest(&self, name: &str) -> OwnedCharacter {
        self.store.create_characters(vec![new_character(name, false)]).await.unwrap().remove(0)
    }

    /// A guest who has entered the world.
    pub(crate) async fn player(&self, name: &str) -> Player {
        let id = self.guest(name).await.id;
        Player::new(id, &self.claim(id).await.unwrap())
    }

    pub(crate) async fn claim(&self, character: CharacterId) -> Option<ClaimedCharacter> {
        self.store.commit(&[], &[character]).await.unwrap().claimed.remove(0)
    }

    /// The gold and the items that a player would find on entering.
    pub(crate) async fn wealth(&self, player: &Player) -> (u64, Vec<ItemId>) {
        let claimed = self.claim(player.id).await.unwrap();
        (claimed.totals.gold, claimed.items.into_iter().map(|(id, _)| id).collect())
    }

    /// Commits writes that must all be stored.
    pub(crate) async fn commit(&self, writes: &[JournalWrite]) {
        assert_eq!(self.store.commit(writes, &[]).await.unwrap().fenced, [].into());
    }

    pub(crate) async fn assert_clean(&self) {
        let audit = self.store.audit().await.unwrap();
        assert!(audit.ok, "{audit:?}");
    }
}

/// The URL of an empty schema, which is as good as a database and much quicker to make.
pub(crate) async fn new_schema() -> Option<String> {
    let server = postgres_server()?;
    let schema = format!("test_{}", CharacterId::random());
    let mut direct = DirectConnection::Postgres(PgConnection::connect(&server).await.unwrap());
    direct.execute(&format!("CREATE SCHEMA {schema}")).await;
    direct.close().await;
    let separator = if server.contains('?') { '&' } else { '?' };
    Some(format!("{server}{separator}options[search_path]={schema}"))
}

/// A connection that is not the store's.
pub(crate) enum DirectConnection {
    Sqlite(SqliteConnection),
    Postgres(PgConnection),
}

impl DirectConnection {
    pub(crate) async fn execute(&mut self, statements: &str) {
        let statements = sqlx::raw_sql(AssertSqlSafe(statements));
        match self {
            Self::Sqlite(connection) => drop(statements.execute(connection).await.unwrap()),
            Self::Postgres(connection) => drop(statements.execute(connection).await.unwrap()),
        }
    }

    /// For a query of one text column.
    pub(crate) async fn texts(&mut self, query: &str) -> Vec<String> {
        let query = AssertSqlSafe(query);
        match self {
            Self::Sqlite(connection) => sqlx::query_scalar(query).fetch_all(connection).await,
            Self::Postgres(connection) => sqlx::query_scalar(query).fetch_all(connection).await,
        }
        .unwrap()
    }

    pub(crate) async fn close(self) {
        match self {
            Self::Sqlite(connection) => connection.close().await.unwrap(),
            Self::Postgres(connection) => connection.close().await.unwrap(),
        }
    }
}

/// A character as the world that claimed it sees it.
#[derive(Clone)]
pub(crate) struct Player {
    pub(crate) id: CharacterId,
    pub(crate) epoch: u32,
    pub(crate) sequence: u32,
    pub(crate) totals: CharacterTotals,
}

impl Player {
    pub(crate) fn new(id: CharacterId, claimed: &ClaimedCharacter) -> Self {
        Self { id, epoch: claimed.epoch, sequence: 0, totals: claimed.totals }
    }

    pub(crate) fn save(&mut self, changes: Vec<(LedgerReason, LedgerChange)>) -> CharacterSave {
        self.sequence += 1;
        for (_, change) in &changes {
            if let LedgerChange::Gold(amount) = change {
                self.totals.gold = self.totals.gold.wrapping_add_signed(*amount);
            }
        }
        let Self { id: character, epoch, sequence, totals } = *self;
        let whereabouts = AvatarState {
            zone: "vale".into(),
            position: Vec3::new(sequence as f32, 7.25, 34.1).into(),
            health: 56,
            cooldowns: vec![0, 7],
        };
        CharacterSave {
            character,
            epoch,
            sequence,
            avatar: whereabouts,
            totals,
            progress: None,
            changes,
        }
    }

    pub(crate) fn does(&mut self, reason: LedgerReason, changes: &[LedgerChange]) -> JournalWrite {
        JournalWrite::Save(self.save(because(reason, changes)))
    }

    pub(crate) fn loots(&mut self, item: ItemId, gold: i64) -> JournalWrite {
        self.totals.kills += 1;
        self.totals.experience += 10;
        self.does(LedgerReason::Loot, &[gain(item), LedgerChange::Gold(gold)])
    }

    pub(crate) fn sells(&mut self, item: ItemId, price: i64) -> JournalWrite {
        self.does(LedgerReason::Sale, &[loss(item), LedgerChange::Gold(price)])
    }

    pub(crate) fn trades(&mut self, item: ItemId, buyer: &mut Self, price: i64) -> JournalWrite {
        self.totals.trades += 1;
        buyer.totals.trades += 1;
        // The buyer is first, so that a gain is seen before its loss.
        JournalWrite::Trade(Box::new([
            buyer.save(because(LedgerReason::Trade, &[gain(item), LedgerChange::Gold(-price)])),
            self.save(because(LedgerReason::Trade, &[loss(item), LedgerChange::Gold(price)])),
        ]))
    }
}

pub(crate) fn because(
    reason: LedgerReason,
    changes: &[LedgerChange],
) -> Vec<(LedgerReason, LedgerChange)> {
    changes.iter().map(|change| (reason, change.clone())).collect()
}

/// A new id, above all earlier ones and too large for a double to hold exactly.
pub(crate) fn new_item() -> ItemId {
    static NEXT: AtomicU64 = AtomicU64::new(1 << 62);
    ItemId(NEXT.fetch_add(1, Ordering::Relaxed))
}

pub(crate) fn gain(item: ItemId) -> LedgerChange {
    LedgerChange::Gain(item, "axe".into())
}

pub(crate) fn loss(item: ItemId) -> LedgerChange {
    LedgerChange::Loss(item, "axe".into())
}

pub(crate) fn new_character(name: &str, tester: bool) -> NewCharacter {
    let token = (!tester).then(|| name.into());
    NewCharacter { name: name.into(), class: "mage".into(), token, tester }
}

pub(crate) fn name(text: &str) -> Name {
    Name::parse(text).unwrap()
}

pub(crate) fn credentials(username: &str) -> Credentials {
    let password_hash = "password".into();
    let recovery_hash = "code".into();
    Credentials { username: name(username), password_hash, recovery_hash }
}

pub(crate) fn play_session(session: &str, began: u64) -> PlaySession {
    PlaySession {
        session: session.into(),
        character: String::new(),
        node: "birch".into(),
        device: "gpu-0".into(),
        encoder: "libx264".into(),
        began,
        ended: began + 60,
        frames: 1800,
        late_frames: 7,
        loss: 0.125,
        round_trip_ms: 31.5,
        bitrate_kbps: 2500,
        end: "moved".into(),
    }
}

pub(crate) fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs()
}
