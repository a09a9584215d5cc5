//! A second address for a server, which shows what clients send to it.

use std::sync::Arc;

use parking_lot::Mutex;
use reqwest::Url;
use tokio::{
    io::{self, AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    runtime::{Builder, Runtime},
};

/// A TCP proxy, which closes when it is dropped.
pub(crate) struct Tap {
    /// The server's URL by way of the tap.
    pub(crate) url: String,
    received: Arc<Mutex<Vec<u8>>>,
    _runtime: Runtime,
}

impl Tap {
    /// Passes connections at `ip` on to the server of `url`.
    pub(crate) fn start(url: &str, ip: &str) -> Self {
        let mut url = Url::parse(url).unwrap();
        let server = format!("{}:{}", url.host_str().unwrap(), url.port().unwrap());
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind(format!("{ip}:0"))).unwrap();
        url.set_host(Some(ip)).unwrap();
        url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
        let received = Arc::new(Mutex::new(Vec::<u8>::new()));
        let sink = Arc::clone(&received);
        runtime.spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(forward(client, server.clone(), Arc::clone(&sink)));
            }
        });
        Self { url: url.to_string(), received, _runtime: runtime }
    }

    /// All that clients have sent, with a character for each byte.
    pub(crate) fn received(&self) -> String {
        self.received.lock().iter().map(|&byte| char::from(byte)).collect()
    }
}

async fn forward(
    mut client: TcpStream,
    server: String,
    received: Arc<Mutex<Vec<u8>>>,
) -> io::Result<()> {
    let mut onward = TcpStream::connect(server).await?;
    let (mut from_client, mut to_client) = client.split();
    let (mut from_server, mut to_server) = onward.split();
    let upstream = async {
        let mut buffer = [0_u8; 8192];
        while let length @ 1.. = from_client.read(&mut buffer).await? {
            received.lock().extend_from_slice(&buffer[..length]);
            to_server.write_all(&buffer[..length]).await?;
        }
        to_server.shutdown().await
    };
    let downstream = async {
        io::copy(&mut from_server, &mut to_client).await?;
        to_client.shutdown().await
    };
    tokio::try_join!(upstream, downstream)?;
    Ok(())
}
