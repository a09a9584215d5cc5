//! Accepting HTTP and HTTPS connections, within limits that keep one client from taking them all.

mod certificate;

use std::{collections::HashMap, net::SocketAddr, sync::Arc};

use axum::{Extension, Router, extract::ConnectInfo};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use ipnet::IpNet;
use parking_lot::Mutex;
use protocol::limits::{
    HTTP_CONNECTIONS, HTTP_CONNECTIONS_PER_ADDRESS, HTTP_HEAD_BYTES, HTTP_HEAD_TIMEOUT,
    PEER_TIMEOUT,
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
};

pub use self::certificate::{CertificateError, TlsCertificate};
use crate::rate_limit::AddressPrefix;

type OpenConnections = Arc<Mutex<HashMap<AddressPrefix, usize>>>;

pub struct HttpListener {
    pub listener: TcpListener,
    /// `None` for plain HTTP.
    pub certificate: Option<TlsCertificate>,
    /// Each carries many clients, and so has no limit of its own.
    pub proxies: Vec<IpNet>,
}

/// One connection, counted until it is dropped. A handler that upgrades it must keep this.
pub(crate) struct ConnectionGuard {
    open: OpenConnections,
    from: AddressPrefix,
}

impl Drop for ConnectionGuard {
    fn drop(&mut self) {
        let mut open = self.open.lock();
        match open.get_mut(&self.from) {
            Some(count @ 2..) => *count -= 1,
            _ => _ = open.remove(&self.from),
        }
    }
}

impl HttpListener {
    /// Handlers find the peer's address as [`ConnectInfo`].
    pub async fn serve(mut self, routes: Router) {
        let open = OpenConnections::default();
        loop {
            let Ok((stream, peer)) = self.listener.accept().await else {
                // Accepting fails when descriptors run out, which passes.
                tokio::time::sleep(protocol::TICK).await;
                continue;
            };
            let Some(guard) = self.admit(&open, peer) else { continue };
            let tls = self.certificate.as_mut().map(TlsCertificate::acceptor);
            tokio::spawn(handle_connection(stream, tls, peer, routes.clone(), guard));
        }
    }

    fn admit(&self, open: &OpenConnections, peer: SocketAddr) -> Option<ConnectionGuard> {
        let ip = peer.ip().to_canonical();
        let is_exempt = ip.is_loopback() || self.proxies.iter().any(|proxy| proxy.contains(&ip));
        let mut counts = open.lock();
        let from = AddressPrefix::from(ip);
        let has_room = counts.get(&from).is_none_or(|count| *count < HTTP_CONNECTIONS_PER_ADDRESS);
        // Each guard holds one reference, and the listener another.
        if Arc::strong_count(open) > HTTP_CONNECTIONS || !(has_room || is_exempt) {
            return None;
        }
        *counts.entry(from).or_default() += 1;
        Some(ConnectionGuard { open: open.clone(), from })
    }
}

async fn handle_connection(
    stream: TcpStream,
    tls: Option<tokio_rustls::TlsAcceptor>,
    peer: SocketAddr,
    routes: Router,
    guard: ConnectionGuard,
) {
    _ = stream.set_nodelay(true);
    let service = Router::new()
        .fallback_service(routes)
        .layer(Extension(ConnectInfo(peer)))
        .layer(Extension(Arc::new(guard)));
    let Some(tls) = tls else { return serve_http(stream, service).await };
    if let Ok(Ok(stream)) = tokio::time::timeout(PEER_TIMEOUT * 2, tls.accept(stream)).await {
        serve_http(stream, service).await;
    }
}

async fn serve_http(stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static, service: Router) {
    let mut http = hyper::server::conn::http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(HTTP_HEAD_TIMEOUT)
        .max_buf_size(HTTP_HEAD_BYTES);
    let service = TowerToHyperService::new(service);
    _ = http.serve_connection(TokioIo::new(stream), service).with_upgrades().await;
}
