//! A connection to Redis that is made again when it fails.
//!
//! The client's own connection manager keeps a connection that has stopped answering, or that
//! leads to a server which has become a replica. Here any failure ends the connection.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use redis::{
    AsyncConnectionConfig, Client, FromRedisValue, ScriptInvocation, TlsCertificates,
    aio::MultiplexedConnection,
};
use tokio::time::{Instant, timeout_at};

use crate::CoordinatorError;

/// How long a call may take, connecting included.
const CALL_TIMEOUT: Duration = Duration::from_secs(1);

/// For this long after a failure to connect, calls get the same error and make no new attempt.
const RECONNECT_BACKOFF: Duration = Duration::from_millis(100);

pub(super) struct RedisConnection {
    client: Client,
    connection: Mutex<Option<Arc<MultiplexedConnection>>>,
    /// Held while connecting. It keeps the last failure to do so.
    attempt: tokio::sync::Mutex<Option<(Instant, CoordinatorError)>>,
}

impl RedisConnection {
    /// The server must answer now. It may come and go later.
    pub(super) async fn open(url: &str) -> Result<Self, CoordinatorError> {
        let client = client_for(url)?;
        let connection = Self { client, connection: Mutex::new(None), attempt: Default::default() };
        // Redis takes a long command without a password for an attack, and names no cause.
        let ping = async {
            let mut handle = MultiplexedConnection::clone(&*connection.connect().await?);
            redis::cmd("PING")
                .exec_async(&mut handle)
                .await
                .map_err(|error| CoordinatorError::from_redis(&error))
        };
        tokio::time::timeout(CALL_TIMEOUT, ping).await.map_err(|_| CoordinatorError::Timeout)??;
        Ok(connection)
    }

    pub(super) fn server(&self) -> String {
        self.client.get_connection_info().addr().to_string()
    }

    /// A call that fails is not sent again, since it may have taken effect.
    pub(super) async fn run<T: FromRedisValue>(
        &self,
        call: &ScriptInvocation<'_>,
    ) -> Result<T, CoordinatorError> {
        let deadline = Instant::now() + CALL_TIMEOUT;
        let connecting = timeout_at(deadline, Box::pin(self.connect()));
        let connection = connecting.await.map_err(|_| CoordinatorError::Timeout)??;
        let mut handle = MultiplexedConnection::clone(&connection);
        let error = match timeout_at(deadline, call.invoke_async::<T>(&mut handle)).await {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(error)) => CoordinatorError::from_redis(&error),
            Err(_) => CoordinatorError::Timeout,
        };
        // Another call may have made a new one already.
        self.connection.lock().take_if(|current| Arc::ptr_eq(current, &connection));
        Err(error)
    }

    async fn connect(&self) -> Result<Arc<MultiplexedConnection>, CoordinatorError> {
        let mut attempt = self.attempt.lock().await;
        let current = self.connection.lock().clone();
        if let Some(connection) = current {
            return Ok(connection);
        }
        if let Some((failed, error)) = &*attempt
            && failed.elapsed() < RECONNECT_BACKOFF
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
                let error = CoordinatorError::from_redis(&error);
                *attempt = Some((Instant::now(), error.clone()));
                Err(error)
            }
        }
    }
}

fn client_for(url: &str) -> Result<Client, CoordinatorError> {
    let (scheme, rest) = url.split_once("://").ok_or(CoordinatorError::UnknownUrl)?;
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    // One of these in a password cuts it short, and its start would be taken for the server.
    let (user_and_password, _) = rest.rsplit_once('@').unwrap_or_default();
    if user_and_password.contains('/') || url.contains('#') {
        return Err(CoordinatorError::UnknownUrl);
    }
    let address = format!("{scheme}://{rest}");
    let client = Client::open(address.as_str()).map_err(|_| CoordinatorError::UnknownUrl)?;
    let parameters: Vec<_> = url::form_urlencoded::parse(query.as_bytes()).collect();
    match (scheme, &parameters[..]) {
        ("redis" | "rediss", []) => Ok(client),
        ("rediss", [(name, file)]) if name == "sslrootcert" => {
            let unusable = |cause: &dyn std::fmt::Display| {
                CoordinatorError::Certificate(format!("{file}: {cause}"))
            };
            let root_cert = Some(std::fs::read(&**file).map_err(|error| unusable(&error))?);
            Client::build_with_tls(address, TlsCertificates { client_tls: None, root_cert })
                .map_err(|error| unusable(&error))
        }
        _ => Err(CoordinatorError::UnknownUrl),
    }
}

/// At most 49 days, so that adding it to the time neither overflows nor rounds in Redis's Lua.
pub(super) fn millis(duration: Duration) -> u64 {
    duration.as_millis().min(u32::MAX.into()) as u64
}
