//! Making connections to other engines, and keeping them going.

use std::{
    io,
    net::SocketAddr,
    sync::Arc,
    time::{Duration, Instant},
};

use protocol::{
    EngineId,
    limits::{BUS_HANDSHAKES, PEER_TIMEOUT},
};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::{Semaphore, mpsc},
    time::{interval, sleep, timeout},
};

use crate::{
    advert::Gossip,
    connection::{BusMessage, Connection, Sender},
    engine::Bus,
    error::{CallError, JoinError},
    noise::{self, HandshakeRole, NoiseReader},
};

const KEEP_ALIVE: Duration = Duration::from_secs(1);
pub(crate) const REDIAL_PAUSE: Duration = Duration::from_millis(250);
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(3);

/// Calls from one peer that may be in progress. Further ones are answered with `Busy`.
const CALLS_IN_PROGRESS: usize = 4096;

impl Bus {
    /// Accepts peers, and returns the address that was bound.
    pub async fn listen(&self, address: SocketAddr) -> io::Result<SocketAddr> {
        self.accept(TcpListener::bind(address).await?)
    }

    /// The same, on a port that was taken earlier.
    pub fn accept(&self, listener: TcpListener) -> io::Result<SocketAddr> {
        let address = listener.local_addr()?;
        self.engine.advert.send_modify(|advert| advert.listens = Some(address));
        let bus = self.clone();
        let handshakes = Arc::new(Semaphore::new(BUS_HANDSHAKES));
        self.spawn(async move {
            loop {
                // Accepting fails when descriptors run out, which passes.
                let Ok((stream, remote)) = listener.accept().await else {
                    sleep(REDIAL_PAUSE).await;
                    continue;
                };
                let Ok(permit) = handshakes.clone().try_acquire_owned() else { continue };
                let acceptor = bus.clone();
                bus.spawn(async move {
                    match timeout(
                        HANDSHAKE_TIMEOUT,
                        acceptor.open(stream, HandshakeRole::Listener, false),
                    )
                    .await
                    {
                        Ok(Err(JoinError::WrongSecret)) => {
                            tracing::warn!(%remote, "refused a peer without the cluster secret")
                        }
                        Ok(Err(
                            error @ (JoinError::OtherProtocol(_) | JoinError::OtherRealm(_)),
                        )) => {
                            tracing::warn!(%remote, %error, "refused a peer")
                        }
                        Ok(Err(error)) => tracing::debug!(%remote, %error, "refused a peer"),
                        Ok(Ok(_)) | Err(_) => {}
                    }
                    drop(permit);
                });
            }
        });
        Ok(address)
    }

    pub(crate) async fn connection_to(
        &self,
        engine: EngineId,
    ) -> Result<Arc<Connection>, CallError> {
        let open = || self.engine.directory.read().connection(engine);
        if let Some(connection) = open() {
            return Ok(connection);
        }
        let dialling = {
            let mut all = self.engine.dialling.lock();
            all.retain(|_, dialling| Arc::strong_count(dialling) > 1);
            all.entry(engine).or_default().clone()
        };
        let _turn = dialling.lock().await;
        let address = self.engine.directory.read().address(engine);
        if let (None, Some(address)) = (open(), address) {
            self.dial(&address.to_string(), false)
                .await
                .map_err(|error| CallError::Unreachable(format!("{address}: {error}")))?;
        }
        open().ok_or_else(|| CallError::Unreachable("it has left the bus".into()))
    }

    /// Connects to a spare instance beforehand, so that its distance is known when it is needed.
    pub(crate) fn preconnect(&self, engine: EngineId) {
        let is_dialling = || {
            self.engine
                .dialling
                .lock()
                .get(&engine)
                .is_some_and(|dialling| Arc::strong_count(dialling) > 1)
        };
        if self.ip_of(engine).is_none() && !is_dialling() {
            let bus = self.clone();
            self.spawn(async move { _ = bus.connection_to(engine).await });
        }
    }

    fn learn(&self, gossip: Gossip, connection: &Arc<Connection>) {
        let is_news =
            self.engine.directory.write().learn(gossip, connection, self.id(), Instant::now());
        self.engine.advert.send_if_modified(|_| is_news);
        self.refresh_owned_keys();
    }

    pub(crate) async fn dial(
        &self,
        address: &str,
        is_seed: bool,
    ) -> Result<Arc<Connection>, JoinError> {
        let attempt = async {
            self.open(TcpStream::connect(address).await?, HandshakeRole::Dialler, is_seed).await
        };
        timeout(HANDSHAKE_TIMEOUT, attempt).await.map_err(|_| JoinError::Timeout)?
    }

    async fn open(
        &self,
        stream: TcpStream,
        role: HandshakeRole,
        is_seed: bool,
    ) -> Result<Arc<Connection>, JoinError> {
        let remote = stream.peer_addr()?;
        let (mut reader, mut writer) = noise::handshake(stream, role, &self.engine.key).await?;
        let credentials = &self.engine.credentials;
        let hello = credentials.hello(&reader.challenge(role));
        writer.send(&rmp_serde::to_vec_named(&hello).map_err(io::Error::other)?).await?;
        let hello = rmp_serde::from_slice(&reader.receive().await?).map_err(io::Error::other)?;
        let identity = credentials.check(&hello, &reader.challenge(role.other()), is_seed)?;

        let advert = self.engine.advert.subscribe();
        writer.send(&BusMessage::Gossip(self.gossip()).encode()?).await?;
        let BusMessage::Gossip(gossip) = receive(&mut reader).await? else {
            return Err(JoinError::NotABus);
        };
        let peer = identity.engine;
        let (connection, outgoing) = Connection::new(
            remote,
            identity,
            is_seed,
            Sender { writer, advert },
            self.engine.stopped.child_token(),
        );
        let connection = Arc::new(connection);
        self.learn(gossip, &connection);

        let measured = connection.clone();
        self.spawn(async move {
            while measured.closed.run_until_cancelled(measured.ping()).await.is_some() {
                sleep(KEEP_ALIVE).await;
            }
        });
        let bus = self.clone();
        let open = connection.clone();
        self.spawn(async move {
            let Err(error) = tokio::select! {
                ended = bus.write(&open, outgoing) => ended,
                ended = bus.read(reader, peer, &open) => ended,
            };
            tracing::debug!(%peer, %error, "a bus connection closed");
            bus.engine.directory.write().forget(&open);
            bus.refresh_owned_keys();
            open.closed.cancel();
            open.sender.lock().await.take();
        });
        Ok(connection)
    }

    async fn write(
        &self,
        connection: &Connection,
        mut outgoing: mpsc::Receiver<BusMessage>,
    ) -> io::Result<std::convert::Infallible> {
        let mut keep_alive = interval(KEEP_ALIVE);
        let mut advert = self.engine.advert.subscribe();
        loop {
            // News of a module goes out before any call that might lead the peer to use it.
            let message = tokio::select! {
                biased;
                _ = advert.changed() => None,
                _ = keep_alive.tick() => None,
                Some(message) = outgoing.recv() => Some(message),
            };
            let mut sender = connection.sender.lock().await;
            let sender = sender.as_mut().ok_or(io::ErrorKind::NotConnected)?;
            let message = message.unwrap_or_else(|| {
                sender.advert.mark_unchanged();
                BusMessage::Gossip(self.gossip())
            });
            sender.writer.send(&message.encode()?).await?;
        }
    }

    async fn read(
        &self,
        mut reader: NoiseReader,
        peer: EngineId,
        connection: &Arc<Connection>,
    ) -> io::Result<std::convert::Infallible> {
        let in_progress = Arc::new(Semaphore::new(CALLS_IN_PROGRESS));
        loop {
            match timeout(PEER_TIMEOUT, receive(&mut reader)).await?? {
                BusMessage::Gossip(gossip) => self.learn(gossip, connection),
                BusMessage::Ping { id } => connection.answer(id, Ok(Default::default())).await,
                BusMessage::Answer { id, outcome } => connection.settle(id, outcome),
                BusMessage::Call { id, module, function, arguments } => {
                    let handler = self.engine.registry.load().find(&module, &function).cloned();
                    match (handler, in_progress.clone().try_acquire_owned()) {
                        (Ok(handler), _) if !handler.access.admits(connection.peer) => {
                            let refusal = CallError::Forbidden(format!("{module}.{function}"));
                            connection.answer(id, Err(refusal)).await;
                        }

                        (Ok(handler), Ok(permit)) => {
                            let answer = (handler.encoded)(peer, arguments.into_vec());
                            let connection = connection.clone();
                            self.spawn(async move {
                                connection.answer(id, answer.await.map(Into::into)).await;
                                drop(permit);
                            });
                        }
                        (Err(error), _) => connection.answer(id, Err(error)).await,
                        (_, Err(_)) => connection.answer(id, Err(CallError::Busy)).await,
                    }
                }
            }
        }
    }

    pub(crate) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.engine.stopped.clone().run_until_cancelled_owned(task));
    }
}

async fn receive(reader: &mut NoiseReader) -> io::Result<BusMessage> {
    rmp_serde::from_slice(&reader.receive().await?).map_err(io::Error::other)
}
