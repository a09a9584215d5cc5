//! Media over TCP, for networks that block UDP. Each datagram follows its length (RFC 4571).

use std::{io, net::SocketAddr, time::Duration};

use protocol::{address_prefix, limits::PEER_TIMEOUT};
use str0m::net::Protocol;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, BufReader},
    net::{
        TcpListener, TcpStream,
        tcp::{OwnedReadHalf, OwnedWriteHalf},
    },
    sync::mpsc,
    time::timeout,
};
use tokio_util::sync::CancellationToken;

use super::transport::{RemoteEndpoint, SharedRoutes, canonical, deliver, socket};

/// In all, and from one address prefix. A browser opens one for each pair of addresses.
const CONNECTIONS: usize = 2048;
const CONNECTIONS_PER_PREFIX: usize = 256;

const DATAGRAM_BYTES: usize = 2048;

/// Datagrams that may wait for one connection. Further ones are lost, which tells the sender to slow.
const WAITING_DATAGRAMS: usize = 256;

/// A browser checks a path that it may still use more often than this.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);

type SendQueue = mpsc::Receiver<Vec<u8>>;

pub(super) fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = socket(address, socket2::Type::STREAM)?;
    socket.listen(128)?;
    TcpListener::from_std(socket.into())
}

pub(super) async fn accept(listener: TcpListener, routes: SharedRoutes, closed: CancellationToken) {
    loop {
        let Ok((stream, address)) = listener.accept().await else {
            // Accepting fails when descriptors run out, which passes.
            tokio::time::sleep(protocol::TICK).await;
            continue;
        };
        let address = canonical(address);
        let streams = &mut routes.lock().streams;
        let prefix = address_prefix(address.ip());
        let neighbours =
            streams.keys().filter(|other| address_prefix(other.ip()) == prefix).count();
        if streams.len() < CONNECTIONS && neighbours < CONNECTIONS_PER_PREFIX {
            let (sender, outgoing) = mpsc::channel(WAITING_DATAGRAMS);
            streams.insert(address, sender);
            let serving = serve(routes.clone(), stream, address, outgoing);
            tokio::spawn(closed.clone().run_until_cancelled_owned(serving));
        }
    }
}

async fn serve(routes: SharedRoutes, stream: TcpStream, address: SocketAddr, outgoing: SendQueue) {
    _ = stream.set_nodelay(true);
    let (reader, writer) = stream.into_split();
    tokio::select! {
        _ = read(&routes, RemoteEndpoint { protocol: Protocol::Tcp, address }, reader) => {}
        _ = write(outgoing, writer) => {}
    }
    routes.lock().streams.remove(&address);
}

/// Ends at the first datagram that is no view's, so an unknown client holds a connection only briefly.
async fn read(routes: &SharedRoutes, remote: RemoteEndpoint, reader: OwnedReadHalf) -> Option<()> {
    let mut reader = BufReader::new(reader);
    let mut buffer = [0; DATAGRAM_BYTES];
    let mut limit = PEER_TIMEOUT;
    loop {
        let length = timeout(limit, reader.read_u16()).await.ok()?.ok()?;
        let datagram = buffer.get_mut(..length.into())?;
        timeout(limit, reader.read_exact(datagram)).await.ok()?.ok()?;
        limit = deliver(routes, remote, datagram).then_some(IDLE_TIMEOUT)?;
    }
}

async fn write(mut outgoing: SendQueue, mut writer: OwnedWriteHalf) -> io::Result<()> {
    while let Some(datagram) = outgoing.recv().await {
        writer.write_all(&[&(datagram.len() as u16).to_be_bytes()[..], &datagram].concat()).await?;
    }
    Ok(())
}
