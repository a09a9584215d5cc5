//! A viewer's way in: a ticket, an offer and its answer, and a socket.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    path::PathBuf,
    time::{Duration, Instant},
};

use api_client::Client;
use protocol::{Signed, api, ticket::Ticket, video::ViewSettings};
use str0m::{
    Candidate, Rtc,
    change::SdpAnswer,
    channel::ChannelId,
    media::{Direction, MediaKind, Mid},
};
use tokio::net::UdpSocket;

use crate::{LinkPlan, LoadTestError, error::Result};

/// Unanswered checks after which ICE gives up: about the 30 seconds that a browser allows, which
/// outlasts a tunnel in a trace.
const ICE_CHECKS: usize = 13;

pub(crate) struct ViewerPlan {
    pub(crate) class: String,
    pub(crate) zone: Option<u16>,
    pub(crate) settings: ViewSettings,
    pub(crate) link: LinkPlan,
    pub(crate) seed: u64,
    /// How long it tries to come back after losing its node or its world.
    pub(crate) reconnect_timeout: Duration,
    /// How long it plays once it is admitted.
    pub(crate) play_time: Option<Duration>,
    /// Without decoding, a viewer still counts frames and freezes, and cannot time its input.
    pub(crate) decodes: bool,
    pub(crate) record: Option<PathBuf>,
}

pub(super) struct PeerConnection {
    pub(super) rtc: Rtc,
    pub(super) socket: UdpSocket,
    pub(super) address: SocketAddr,
    pub(super) channel: ChannelId,
    pub(super) video: Mid,
}

/// What each of a viewer's connections is made from.
pub(super) struct Connector {
    /// It holds the viewer's own token.
    pub(super) client: Client,
    pub(super) plan: ViewerPlan,
}

impl Connector {
    pub(super) async fn join(&self, zone: Option<u16>) -> Result<PeerConnection> {
        let request = api::NewSession { character: None, zone, settings: self.plan.settings };
        let reservation: api::Reservation = self.client.post("sessions", &request).await?;
        self.connect(reservation.ticket).await
    }

    pub(super) async fn connect(&self, ticket: Signed<Ticket>) -> Result<PeerConnection> {
        // Packets go to our own jitter buffer, and the statistics bring it the round trip.
        let mut config = Rtc::builder()
            .set_rtp_mode(true)
            .set_stats_interval(Some(Duration::from_secs(1)))
            .clear_codecs()
            .enable_opus(true, false);
        config.set_max_stun_retransmits(ICE_CHECKS);
        config.codec_config().add_h264(108.into(), Some(109.into()), true, 0x42e01f);
        let mut rtc = config.build(Instant::now());
        let mut changes = rtc.sdp_api();
        let video = changes.add_media(MediaKind::Video, Direction::RecvOnly, None, None, None);
        changes.add_media(MediaKind::Audio, Direction::RecvOnly, None, None, None);
        let channel = changes.add_channel("game".into());
        let (offer, pending) =
            changes.apply().ok_or_else(|| LoadTestError::stream("there was nothing to offer"))?;
        let offer = offer.to_sdp_string();
        let request = api::NewConnection { ticket, offer, settings: self.plan.settings };
        let api::ConnectionAnswer { answer, .. } =
            self.client.post("connections", &request).await?;

        let socket = socket_towards(&answer).await.map_err(LoadTestError::stream)?;
        let address = socket.local_addr().map_err(LoadTestError::stream)?;
        rtc.add_local_candidate(Candidate::host(address, "udp").map_err(LoadTestError::stream)?);
        let answer = SdpAnswer::from_sdp_string(&answer).map_err(LoadTestError::stream)?;
        rtc.sdp_api().accept_answer(pending, answer).map_err(LoadTestError::stream)?;
        Ok(PeerConnection { rtc, socket, address, channel, video })
    }
}

/// A socket on the interface that leads to the node. A loopback candidate is the last choice.
async fn socket_towards(answer: &str) -> std::io::Result<UdpSocket> {
    let candidates =
        answer.lines().filter_map(|line| Candidate::from_sdp_string(line.strip_prefix("a=")?).ok());
    let addresses = candidates.map(|candidate| candidate.addr());
    let node = addresses.min_by_key(|address| address.ip().is_loopback());
    let node = node.ok_or_else(|| std::io::Error::other("the node gave no address"))?;
    let any: IpAddr =
        if node.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    let route = UdpSocket::bind((if node.ip().is_loopback() { node.ip() } else { any }, 0)).await?;
    route.connect(node).await?;
    UdpSocket::bind((route.local_addr()?.ip(), 0)).await
}
