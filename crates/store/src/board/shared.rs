//! The board in Redis: calls to `board.lua`, over a connection that is made again when it fails.
//!
//! The client's own connection manager keeps a connection that has fallen silent, or that leads to
//! a server which has become a replica. Here any failure ends the connection.

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use parking_lot::Mutex;
use protocol::{CharacterId, EngineId};
use redis::{
    AsyncConnectionConfig, Client, FromRedisValue, Script, ScriptInvocation,
    aio::MultiplexedConnection,
};
use tokio::time::{Instant, timeout_at};

use super::Ledger;
use crate::{BoardError, random_id};

/// How long a call may take, connecting included.
const ANSWER: Duration = Duration::from_secs(1);

/// How long a failure to connect answers for later calls, so that a crowd makes one attempt.
const PAUSE: Duration = Duration::from_millis(100);

/// In the order that the script takes them. The braces put them all in one hash slot.
const KEYS: [&str; 9] = [
    "realmcast:{board}:leases",
    "realmcast:{board}:queue",
    "realmcast:{board}:absences",
    "realmcast:{board}:requests",
    "realmcast:{board}:reservations",
    "realmcast:{board}:places",
    "realmcast:{board}:version",
    "realmcast:{board}:notes",
    "realmcast:{board}:engines",
];

static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("board.lua")));

type Entries = Vec<(u64, Vec<u8>)>;

pub(super) struct Shared {
    client: Client,
    connection: Mutex<Option<Arc<MultiplexedConnection>>>,
    /// Held while connecting. It keeps the last failure to do so.
    attempt: tokio::sync::Mutex<Option<(Instant, BoardError)>>,
}

impl Shared {
    pub(super) async fn open(url: &str) -> Result<Self, BoardError> {
        let client = parse(url).ok_or(BoardError::UnknownUrl)?;
        let shared = Self { client, connection: Mutex::new(None), attempt: Default::default() };
        // Redis takes a long command without a password for an attack, and names no cause.
        let greeting = async {
            let mut connection = MultiplexedConnection::clone(&*shared.connect().await?);
            redis::cmd("PING")
                .exec_async(&mut connection)
                .await
                .map_err(|error| BoardError::of(&error))
        };
        tokio::time::timeout(ANSWER, greeting).await.map_err(|_| BoardError::Silent)??;
        // This also shows that the server lets us run the script, and write.
        shared.survey(0).await?;
        Ok(shared)
    }

    pub(super) async fn lease(
        &self,
        name: &str,
        holder: EngineId,
        lasts: u64,
    ) -> Result<bool, BoardError> {
        self.run(operation("lease").arg(name).arg(holder.0).arg(lasts)).await
    }

    pub(super) async fn release(&self, name: &str, holder: EngineId) -> Result<(), BoardError> {
        self.run(operation("release").arg(name).arg(holder.0)).await
    }

    pub(super) async fn announce(
        &self,
        engine: EngineId,
        address: &str,
        lasts: u64,
    ) -> Result<Vec<(EngineId, String)>, BoardError> {
        let entries: Vec<String> =
            self.run(operation("announce").arg(format!("{engine} {address}")).arg(lasts)).await?;
        Ok(addresses(&entries))
    }

    pub(super) async fn engines(&self) -> Result<Vec<(EngineId, String)>, BoardError> {
        let entries: Vec<String> = self.run(&operation("engines")).await?;
        Ok(addresses(&entries))
    }

    pub(super) fn server(&self) -> String {
        self.client.get_connection_info().addr().to_string()
    }

    pub(super) async fn enqueue(
        &self,
        character: CharacterId,
        payload: &[u8],
        absence: u64,
        capacity: usize,
    ) -> Result<Option<usize>, BoardError> {
        let mut call = operation("enqueue");
        call.arg(character.0).arg(payload).arg(absence).arg(count(capacity));
        self.run(&call).await
    }

    pub(super) async fn position(
        &self,
        character: CharacterId,
        absence: u64,
    ) -> Result<Option<usize>, BoardError> {
        self.run(operation("position").arg(character.0).arg(absence)).await
    }

    pub(super) async fn withdraw(&self, character: CharacterId) -> Result<(), BoardError> {
        self.run(operation("withdraw").arg(character.0)).await
    }

    pub(super) async fn survey(&self, head: usize) -> Result<Ledger, BoardError> {
        let (version, queued, head, reservations): (u64, usize, Entries, Entries) =
            self.run(operation("survey").arg(count(head)).arg(random_id())).await?;
        Ok(Ledger { version, queued, head: typed(head), reservations: typed(reservations) })
    }

    pub(super) async fn reserve(
        &self,
        version: u64,
        places: &[(CharacterId, Vec<u8>)],
        lasts: u64,
    ) -> Result<bool, BoardError> {
        let mut call = operation("reserve");
        call.arg(version).arg(random_id()).arg(lasts);
        for (character, payload) in places {
            call.arg(character.0).arg(payload.as_slice());
        }
        self.run(&call).await
    }

    pub(super) async fn note(&self, entries: &[Vec<u8>], kept: usize) -> Result<(), BoardError> {
        let mut call = operation("note");
        call.arg(count(kept));
        for entry in entries {
            call.arg(entry.as_slice());
        }
        self.run(&call).await
    }

    pub(super) async fn notes(&self) -> Result<Vec<Vec<u8>>, BoardError> {
        self.run(&operation("notes")).await
    }

    /// A call that fails is not sent again, since it may have taken effect.
    async fn run<T: FromRedisValue>(&self, call: &ScriptInvocation<'_>) -> Result<T, BoardError> {
        let deadline = Instant::now() + ANSWER;
        let connecting = timeout_at(deadline, Box::pin(self.connect()));
        let connection = connecting.await.map_err(|_| BoardError::Silent)??;
        let mut handle = MultiplexedConnection::clone(&connection);
        let error = match timeout_at(deadline, call.invoke_async::<T>(&mut handle)).await {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(error)) => BoardError::of(&error),
            Err(_) => BoardError::Silent,
        };
        // Another call may have made a new one already.
        self.connection.lock().take_if(|current| Arc::ptr_eq(current, &connection));
        Err(error)
    }

    async fn connect(&self) -> Result<Arc<MultiplexedConnection>, BoardError> {
        let mut attempt = self.attempt.lock().await;
        let current = self.connection.lock().clone();
        if let Some(connection) = current {
            return Ok(connection);
        }
        if let Some((failed, error)) = &*attempt
            && failed.elapsed() < PAUSE
        {
            return Err(error.clone());
        }
        // The call's deadline is the only one.
        let config =
            AsyncConnectionConfig::new().set_connection_timeout(None).set_response_timeout(None);
        match self.client.get_multiplexed_async_connection_with_config(&config).await {
            Ok(connection) => {
                let connection = Arc::new(connection);
                *self.connection.lock() = Some(connection.clone());
                Ok(connection)
            }
            Err(error) => {
                let error = BoardError::of(&error);
                *attempt = Some((Instant::now(), error.clone()));
                Err(error)
            }
        }
    }
}

fn parse(url: &str) -> Option<Client> {
    // One of these in a password cuts it short, and its start would be taken for the server.
    let rest = url.strip_prefix("redis://")?;
    let (user_and_password, _) = rest.rsplit_once('@').unwrap_or_default();
    if user_and_password.contains('/') || rest.contains(['?', '#']) {
        return None;
    }
    Client::open(url).ok()
}

fn operation(name: &str) -> ScriptInvocation<'static> {
    let script: &'static Script = &SCRIPT;
    let mut call = script.prepare_invoke();
    for key in KEYS {
        call.key(key);
    }
    call.arg(name);
    call
}

/// Small enough for Lua's numbers to hold exactly.
fn count(number: usize) -> u32 {
    number.try_into().unwrap_or(u32::MAX)
}

fn typed(entries: Entries) -> Vec<(CharacterId, Vec<u8>)> {
    entries.into_iter().map(|(id, payload)| (CharacterId(id), payload)).collect()
}

fn addresses(entries: &[String]) -> Vec<(EngineId, String)> {
    let pairs = entries.iter().filter_map(|entry| entry.split_once(' '));
    pairs.filter_map(|(id, address)| Some((id.parse().ok()?, address.to_owned()))).collect()
}
