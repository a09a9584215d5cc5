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

pub use self::certificate::{Certificate, CertificateError};
use crate::rate::Household;

type Open = Arc<Mutex<HashMap<Household, usize>>>;

pub struct Door {
    pub listener: TcpListener,
    /// `None` for plain HTTP.
    pub certificate: Option<Certificate>,
    /// Each stands for many clients, and so has no limit of its own.
    pub proxies: Vec<IpNet>,
}

/// One connection, counted until it is dropped. A handler that upgrades it must keep this.
pub(crate) struct Visit(Open, Household);

impl Drop for Visit {
    fn drop(&mut self) {
        let mut open = self.0.lock();
        match open.get_mut(&self.1) {
            Some(count @ 2..) => *count -= 1,
            _ => _ = open.remove(&self.1),
        }
    }
}

impl Door {
    /// Handlers find the peer's address as [`ConnectInfo`].
    pub async fn serve(mut self, routes: Router) {
        let open = Open::default();
        loop {
            let Ok((stream, peer)) = self.listener.accept().await else {
                // Accepting fails when descriptors run out, which passes.
                tokio::time::sleep(protocol::TICK).await;
                continue;
            };
            let Some(visit) = self.admit(&open, peer) else { continue };
            let tls = self.certificate.as_mut().map(Certificate::acceptor);
            tokio::spawn(greet(stream, tls, (peer, routes.clone(), Arc::new(visit))));
        }
    }

    fn admit(&self, open: &Open, peer: SocketAddr) -> Option<Visit> {
        let ip = peer.ip().to_canonical();
        let is_exempt = ip.is_loopback() || self.proxies.iter().any(|proxy| proxy.contains(&ip));
        let mut counts = open.lock();
        let household = Household::from(ip);
        let has_room =
            counts.get(&household).is_none_or(|count| *count < HTTP_CONNECTIONS_PER_ADDRESS);
        // Each visit holds one reference, and the door another.
        if Arc::strong_count(open) > HTTP_CONNECTIONS || !(has_room || is_exempt) {
            return None;
        }
        *counts.entry(household).or_default() += 1;
        Some(Visit(open.clone(), household))
    }
}

async fn greet(
    stream: TcpStream,
    tls: Option<tokio_rustls::TlsAcceptor>,
    call: (SocketAddr, Router, Arc<Visit>),
) {
    _ = stream.set_nodelay(true);
    let Some(tls) = tls else { return converse(stream, call).await };
    if let Ok(Ok(stream)) = tokio::time::timeout(PEER_TIMEOUT * 2, tls.accept(stream)).await {
        converse(stream, call).await;
    }
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    (peer, routes, visit): (SocketAddr, Router, Arc<Visit>),
) {
    let service = Router::new()
        .fallback_service(routes)
        .layer(Extension(ConnectInfo(peer)))
        .layer(Extension(visit));
    let mut http = hyper::server::conn::http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(HTTP_HEAD_TIMEOUT)
        .max_buf_size(HTTP_HEAD_BYTES);
    _ = http
        .serve_connection(TokioIo::new(stream), TowerToHyperService::new(service))
        .with_upgrades()
        .await;
}
