//! Media over TCP, for networks that block UDP. Each datagram follows its length (RFC 4571).

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use protocol::{household_of, limits::PEER_TIMEOUT};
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

use super::{MediaPort, Remote, canonical, socket};

/// Connections in all, and from one household. A browser opens one for each pair of addresses.
const CONNECTIONS: (usize, usize) = (2048, 256);

const DATAGRAM_BYTES: usize = 2048;

/// Datagrams that may wait for one connection. Further ones are lost, which tells the sender to slow.
const WAITING_DATAGRAMS: usize = 256;

/// A browser checks a path that it may still use more often than this.
const SILENCE: Duration = Duration::from_secs(30);

pub(super) fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = socket(address, socket2::Type::STREAM)?;
    socket.listen(128)?;
    TcpListener::from_std(socket.into())
}

pub(super) async fn accept(port: Arc<MediaPort>, listener: TcpListener) {
    loop {
        let Ok((stream, address)) = listener.accept().await else {
            // Accepting fails when descriptors run out, which passes.
            tokio::time::sleep(protocol::TICK).await;
            continue;
        };
        let address = canonical(address);
        let streams = &mut port.routes.lock().streams;
        let home = household_of(address.ip());
        let neighbours = streams.keys().filter(|other| household_of(other.ip()) == home).count();
        if streams.len() < CONNECTIONS.0 && neighbours < CONNECTIONS.1 {
            let (sender, outgoing) = mpsc::channel(WAITING_DATAGRAMS);
            streams.insert(address, sender);
            let serving = serve(port.clone(), stream, address, outgoing);
            tokio::spawn(port.closed.clone().run_until_cancelled_owned(serving));
        }
    }
}

async fn serve(
    port: Arc<MediaPort>,
    stream: TcpStream,
    address: SocketAddr,
    outgoing: mpsc::Receiver<Vec<u8>>,
) {
    _ = stream.set_nodelay(true);
    let (reader, writer) = stream.into_split();
    tokio::select! {
        _ = read(&port, Remote { protocol: Protocol::Tcp, address }, reader) => {}
        _ = write(outgoing, writer) => {}
    }
    port.routes.lock().streams.remove(&address);
}

/// Ends at the first datagram that is no view's, so a stranger holds a connection only briefly.
async fn read(port: &MediaPort, remote: Remote, reader: OwnedReadHalf) -> Option<()> {
    let mut reader = BufReader::new(reader);
    let mut buffer = [0; DATAGRAM_BYTES];
    let mut patience = PEER_TIMEOUT;
    loop {
        let length = timeout(patience, reader.read_u16()).await.ok()?.ok()?;
        let datagram = buffer.get_mut(..length.into())?;
        timeout(patience, reader.read_exact(datagram)).await.ok()?.ok()?;
        patience = port.deliver(remote, datagram).then_some(SILENCE)?;
    }
}

async fn write(
    mut outgoing: mpsc::Receiver<Vec<u8>>,
    mut writer: OwnedWriteHalf,
) -> io::Result<()> {
    while let Some(datagram) = outgoing.recv().await {
        writer.write_all(&[&(datagram.len() as u16).to_be_bytes()[..], &datagram].concat()).await?;
    }
    Ok(())
}
