//! Making connections to other engines, and keeping them going.

use std::{convert::Infallible, io, net::SocketAddr, sync::Arc, time::Duration};

use protocol::{
    EngineId,
    limits::{BUS_HANDSHAKES, PEER_TIMEOUT},
};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::{OwnedSemaphorePermit, Semaphore, mpsc},
    time::{interval, sleep, timeout},
};

use crate::{
    advert::Gossip,
    connection::{BusConnection, BusMessage, OUTBOX_MESSAGES, SendHalf},
    engine::Bus,
    error::{CallError, JoinError},
    noise::{self, HandshakeRole, NoiseReader},
};

const KEEP_ALIVE: Duration = Duration::from_secs(1);
pub(crate) const REDIAL_PAUSE: Duration = Duration::from_millis(250);
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(3);

/// Calls from one peer that may be in progress. Further ones are answered with `Busy`.
const CALLS_IN_PROGRESS: usize = 4096;

type JoinResult = Result<Arc<BusConnection>, JoinError>;

/// A connection's loops end only with an error.
type Ended = io::Result<Infallible>;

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
                bus.spawn(bus.clone().admit(stream, remote, permit));
            }
        });
        Ok(address)
    }

    async fn admit(self, stream: TcpStream, remote: SocketAddr, _permit: OwnedSemaphorePermit) {
        let handshake = self.open(stream, HandshakeRole::Listener, false);
        let Ok(Err(error)) = timeout(HANDSHAKE_TIMEOUT, handshake).await else { return };
        match error {
            JoinError::WrongSecret => {
                tracing::warn!(%remote, "refused a peer without the cluster secret")
            }
            JoinError::OtherProtocol(_) | JoinError::OtherRealm(_) => {
                tracing::warn!(%remote, %error, "refused a peer")
            }
            _ => tracing::debug!(%remote, %error, "refused a peer"),
        }
    }

    pub(crate) async fn connection_to(
        &self,
        engine: EngineId,
    ) -> Result<Arc<BusConnection>, CallError> {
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
            let dialled = self.dial(&address.to_string(), false).await;
            dialled.map_err(|error| CallError::Unreachable(format!("{address}: {error}")))?;
        }
        open().ok_or_else(|| CallError::Unreachable("it has left the bus".into()))
    }

    /// Connects to a spare instance beforehand, so that its distance is known when it is needed.
    pub(crate) fn preconnect(&self, engine: EngineId) {
        let dial_lock_users = || self.engine.dialling.lock().get(&engine).map(Arc::strong_count);
        if self.ip_of(engine).is_none() && dial_lock_users() <= Some(1) {
            let bus = self.clone();
            self.spawn(async move { _ = bus.connection_to(engine).await });
        }
    }

    fn learn(&self, gossip: Gossip, connection: &Arc<BusConnection>) {
        let is_news = self.engine.directory.write().learn(gossip, connection);
        self.engine.advert.send_if_modified(|_| is_news);
        self.refresh_owned_keys();
    }

    pub(crate) async fn dial(&self, address: &str, is_seed: bool) -> JoinResult {
        let attempt = async {
            self.open(TcpStream::connect(address).await?, HandshakeRole::Dialler, is_seed).await
        };
        timeout(HANDSHAKE_TIMEOUT, attempt).await.map_err(|_| JoinError::Timeout)?
    }

    async fn open(&self, stream: TcpStream, role: HandshakeRole, is_seed: bool) -> JoinResult {
        let remote = stream.peer_addr()?;
        let (mut reader, mut writer) = noise::handshake(stream, role, &self.engine.key).await?;
        let credentials = &self.engine.credentials;
        writer.send(&credentials.hello(&reader.challenge(role))).await?;
        let hello = reader.receive().await?;
        let peer = credentials.check(&hello, &reader.challenge(role.other()), is_seed)?;

        let advert = self.engine.advert.subscribe();
        writer.send(&BusMessage::Gossip(self.gossip())).await?;
        let BusMessage::Gossip(gossip) = reader.receive::<BusMessage>().await? else {
            return Err(JoinError::NotABus);
        };
        let (outbox, outgoing) = mpsc::channel(OUTBOX_MESSAGES);
        let sender = Some(SendHalf { writer, advert }).into();
        let closed = self.engine.stopped.child_token();
        let state = Default::default();
        let connection =
            Arc::new(BusConnection { sender, remote, peer, is_seed, closed, outbox, state });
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
                ended = bus.read(&open, reader) => ended,
            };
            tracing::debug!(peer = %peer.engine, %error, "a bus connection closed");
            bus.engine.directory.write().forget(&open);
            bus.refresh_owned_keys();
            open.closed.cancel();
            open.sender.lock().await.take();
        });
        Ok(connection)
    }

    async fn write(&self, to: &BusConnection, mut outgoing: mpsc::Receiver<BusMessage>) -> Ended {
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
            let mut sender = to.sender.lock().await;
            let sender = sender.as_mut().ok_or(io::ErrorKind::NotConnected)?;
            let message = message.unwrap_or_else(|| {
                sender.advert.mark_unchanged();
                BusMessage::Gossip(self.gossip())
            });
            sender.writer.send(&message).await?;
        }
    }

    async fn read(&self, connection: &Arc<BusConnection>, mut reader: NoiseReader) -> Ended {
        let peer = connection.peer;
        let in_progress = Arc::new(Semaphore::new(CALLS_IN_PROGRESS));
        loop {
            match timeout(PEER_TIMEOUT, reader.receive::<BusMessage>()).await?? {
                BusMessage::Gossip(gossip) => self.learn(gossip, connection),
                BusMessage::Ping { id } => connection.answer(id, Ok(Default::default())).await,
                BusMessage::Answer { id, outcome } => connection.settle(id, outcome),
                BusMessage::Call { id, module, function, arguments } => {
                    let handler = self.engine.registry.load().find(&module, &function).cloned();
                    match (handler, in_progress.clone().try_acquire_owned()) {
                        (Ok(handler), _) if !handler.access.admits(peer) => {
                            let refusal = CallError::Forbidden(format!("{module}.{function}"));
                            connection.answer(id, Err(refusal)).await;
                        }
                        (Ok(handler), Ok(permit)) => {
                            let answer = (handler.encoded)(peer.engine, arguments.into_vec());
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
