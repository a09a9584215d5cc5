//! A Lua script in Redis, called over a connection that is made again when it fails.
//!
//! The client's own connection manager keeps a connection that has stopped answering, or that
//! leads to a server which has become a replica. Here any failure ends the connection.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use redis::{
    AsyncConnectionConfig, Client, ErrorKind, FromRedisValue, RedisError, Script, TlsCertificates,
    ToRedisArgs, aio::MultiplexedConnection,
};
use tokio::time::{Instant, timeout_at};

pub(super) type Result<T> = std::result::Result<T, CoordinatorError>;

/// How long a call may take, connecting included.
const CALL_TIMEOUT: Duration = Duration::from_secs(1);

/// For this long after a failure to connect, calls get the same error and make no new attempt.
const RECONNECT_BACKOFF: Duration = Duration::from_millis(100);

/// No message quotes the URL, which may hold a password.
#[derive(Clone, Debug, thiserror::Error)]
pub enum CoordinatorError {
    #[error(
        "write the URL as redis://HOST or redis://USER:PASSWORD@HOST:PORT/NUMBER, with any \
         punctuation in the password percent-encoded. For TLS, begin with rediss://, and end with \
         ?sslrootcert=FILE for an authority of your own"
    )]
    UnknownUrl,
    #[error("the certificate in sslrootcert cannot be used: {0}")]
    Certificate(String),
    #[error("Redis cannot be reached: {0}; check that it runs, and its address in the URL")]
    Unreachable(String),
    #[error("Redis does not answer; check that it runs and can be reached")]
    Timeout,
    #[error("Redis does not let us in; check the user and the password in its URL")]
    Denied,
    #[error(
        "Redis refused: {0}; it must be a primary that runs scripts and has memory to spare, with \
         nothing else under the keys realmcast:*"
    )]
    Refused(String),
}

impl From<RedisError> for CoordinatorError {
    fn from(error: RedisError) -> Self {
        // What a server says about a password is left out, since it may quote it.
        if error.kind() == ErrorKind::AuthenticationFailed || error.code() == Some("NOAUTH") {
            Self::Denied
        } else if error.is_io_error() {
            Self::Unreachable(error.to_string())
        } else {
            Self::Refused(error.to_string())
        }
    }
}

pub(super) struct RedisScript {
    script: Script,
    keys: Vec<String>,
    client: Client,
    connection: Mutex<Option<Arc<MultiplexedConnection>>>,
    /// Held while connecting. It keeps the last failure to do so.
    attempt: tokio::sync::Mutex<Option<(Instant, CoordinatorError)>>,
}

impl RedisScript {
    /// The server must answer now. It may come and go later.
    pub(super) async fn open(url: &str, source: &str, keys: Vec<String>) -> Result<Self> {
        let client = client_for(url)?;
        let script = Script::new(source);
        let redis = Self { script, keys, client, connection: None.into(), attempt: None.into() };
        // Redis takes a long command without a password for an attack, and names no cause.
        let ping = async {
            let mut handle = MultiplexedConnection::clone(&*redis.connect().await?);
            redis::cmd("PING").exec_async(&mut handle).await.map_err(CoordinatorError::from)
        };
        tokio::time::timeout(CALL_TIMEOUT, ping).await.map_err(|_| CoordinatorError::Timeout)??;
        Ok(redis)
    }

    pub(super) fn server(&self) -> String {
        self.client.get_connection_info().addr().to_string()
    }

    /// Tuples and lists in `arguments` are flattened. A call that fails is not sent again, since it
    /// may have taken effect.
    pub(super) async fn call<T: FromRedisValue>(&self, arguments: impl ToRedisArgs) -> Result<T> {
        let mut call = self.script.prepare_invoke();
        call.key(&self.keys[..]).arg(arguments);
        let deadline = Instant::now() + CALL_TIMEOUT;
        let connecting = timeout_at(deadline, Box::pin(self.connect()));
        let connection = connecting.await.map_err(|_| CoordinatorError::Timeout)??;
        let mut handle = MultiplexedConnection::clone(&connection);
        let error = match timeout_at(deadline, call.invoke_async::<T>(&mut handle)).await {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(error)) => CoordinatorError::from(error),
            Err(_) => CoordinatorError::Timeout,
        };
        // Another call may have made a new one already.
        self.connection.lock().take_if(|current| Arc::ptr_eq(current, &connection));
        Err(error)
    }

    async fn connect(&self) -> Result<Arc<MultiplexedConnection>> {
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
            Ok(connection) => Ok(self.connection.lock().insert(Arc::new(connection)).clone()),
            Err(error) => {
                let error = CoordinatorError::from(error);
                *attempt = Some((Instant::now(), error.clone()));
                Err(error)
            }
        }
    }
}

fn client_for(url: &str) -> Result<Client> {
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
            let root_cert = Some(
                protocol::read_file(&**file, protocol::limits::INPUT_FILE_MIB)
                    .map_err(|error| unusable(&error))?,
            );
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
