//! A player without a browser: it speaks WebRTC, plays, and measures the picture.

mod gauge;
mod script;

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use protocol::{
    api,
    channel::{ToPage, ViewSettings},
};
use str0m::{
    Candidate, Event, IceConnectionState, Input, Output, Rtc,
    change::SdpAnswer,
    channel::ChannelId,
    media::{Direction, MediaKind},
    net::{Protocol, Receive},
};
use tokio::net::UdpSocket;
use tokio_util::sync::CancellationToken;

use self::{gauge::Gauge, script::Script};
use crate::{Client, TestError, results::Sample};

/// How long a viewer waits for its first picture.
const FIRST_PICTURE_TIMEOUT: Duration = Duration::from_secs(15);

/// How often it tells the node what it holds, as the page does.
const CONTROLS_INTERVAL: Duration = Duration::from_millis(100);

pub(crate) struct ViewerPlan {
    pub(crate) class: String,
    pub(crate) zone: Option<u16>,
    pub(crate) settings: ViewSettings,
    pub(crate) seed: u64,
    /// Without decoding, a viewer still counts frames and freezes, and cannot time its input.
    pub(crate) decodes: bool,
    pub(crate) record: Option<PathBuf>,
}

pub(crate) fn failed(error: impl ToString) -> TestError {
    TestError::Stream(error.to_string())
}

/// Plays until `leave` is cancelled, adding what it measures to `sample`.
pub(crate) async fn watch(
    client: &Client,
    plan: ViewerPlan,
    sample: Arc<Mutex<Sample>>,
    leave: CancellationToken,
) -> Result<(), TestError> {
    let guest: api::Guest =
        client.post("testing/guests", &api::NewGuest { class: Some(plan.class.clone()) }).await?;
    let client = client.with_token(guest.token.parse().map_err(failed)?);
    let place: api::Place = client.post("sessions", &api::NewSession { zone: plan.zone }).await?;

    let mut config = Rtc::builder().clear_codecs().enable_opus(true, false);
    config.codec_config().add_h264(108.into(), Some(109.into()), true, 0x42e01f);
    let mut rtc = config.build(Instant::now());
    let mut changes = rtc.sdp_api();
    for kind in [MediaKind::Video, MediaKind::Audio] {
        changes.add_media(kind, Direction::RecvOnly, None, None, None);
    }
    let channel = changes.add_channel("game".into());
    let (offer, pending) = changes.apply().ok_or_else(|| failed("there was nothing to offer"))?;
    let request = api::NewConnection {
        ticket: place.ticket,
        offer: offer.to_sdp_string(),
        settings: plan.settings,
    };
    let answer = client.post::<api::Connection>("connections", &request).await?.answer;

    let socket = socket_towards(&answer).await.map_err(failed)?;
    let address = socket.local_addr().map_err(failed)?;
    rtc.add_local_candidate(Candidate::host(address, "udp").map_err(failed)?);
    rtc.sdp_api()
        .accept_answer(pending, SdpAnswer::from_sdp_string(&answer).map_err(failed)?)
        .map_err(failed)?;
    let script = Script::new(plan.seed);
    let mut viewer =
        Viewer { rtc, socket, address, channel, script, gauge: Gauge::new(&plan, sample)? };
    let outcome = leave.run_until_cancelled(viewer.play()).await;
    if viewer.rtc.close().is_ok() {
        _ = viewer.drain();
    }
    outcome.unwrap_or(Ok(()))
}

/// A socket on the interface that leads to the node. A loopback candidate is the last choice.
async fn socket_towards(answer: &str) -> std::io::Result<UdpSocket> {
    let candidates =
        answer.lines().filter_map(|line| Candidate::from_sdp_string(line.strip_prefix("a=")?).ok());
    let node = candidates
        .map(|candidate| candidate.addr())
        .min_by_key(|address| address.ip().is_loopback());
    let node = node.ok_or_else(|| std::io::Error::other("the node gave no address"))?;
    let any: IpAddr =
        if node.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    let route = UdpSocket::bind((if node.ip().is_loopback() { node.ip() } else { any }, 0)).await?;
    route.connect(node).await?;
    UdpSocket::bind((route.local_addr()?.ip(), 0)).await
}

struct Viewer {
    rtc: Rtc,
    socket: UdpSocket,
    address: SocketAddr,
    channel: ChannelId,
    script: Script,
    gauge: Gauge,
}

impl Viewer {
    /// Returns only with an error.
    async fn play(&mut self) -> Result<(), TestError> {
        let (started, mut buffer) = (Instant::now(), [0; 2048]);
        let mut next_controls = started;
        loop {
            let wake_at = self.drain()?.min(next_controls);
            let received =
                tokio::time::timeout_at(wake_at.into(), self.socket.recv_from(&mut buffer)).await;
            let now = Instant::now();
            let datagram = received.ok().and_then(Result::ok).and_then(|(length, from)| {
                Receive::new(Protocol::Udp, from, self.address, &buffer[..length]).ok()
            });
            self.rtc
                .handle_input(
                    datagram.map_or(Input::Timeout(now), |datagram| Input::Receive(now, datagram)),
                )
                .map_err(failed)?;
            if now >= next_controls {
                // An uneven rhythm keeps inputs from falling at one point of the frame interval.
                next_controls =
                    now + CONTROLS_INTERVAL.mul_f32(0.7 + 0.3 * self.script.random.f32());
                self.drain()?;
                self.send_controls(now);
                self.gauge.keep_time(now);
                if !self.gauge.has_picture() && now.duration_since(started) > FIRST_PICTURE_TIMEOUT
                {
                    return Err(failed(
                        "no picture came; UDP to the node's --media or --announce address must be open",
                    ));
                }
            }
        }
    }

    fn send_controls(&mut self, now: Instant) {
        let Some(mut channel) = self.rtc.channel(self.channel).filter(|_| self.gauge.has_picture())
        else {
            return;
        };
        let (message, is_probe) = self.script.next();
        let sent =
            channel.write(false, &serde_json::to_vec(&message).expect("messages are plain data"));
        if is_probe && matches!(sent, Ok(true)) {
            self.gauge.expect_turn(now);
        }
    }

    /// Handles all that the connection has to give, and returns when it next needs the time.
    fn drain(&mut self) -> Result<Instant, TestError> {
        loop {
            match self.rtc.poll_output().map_err(failed)? {
                Output::Timeout(at) => return Ok(at),
                Output::Transmit(transmit) => {
                    _ = self.socket.try_send_to(&transmit.contents, transmit.destination)
                }
                Output::Event(Event::MediaData(media)) if media.params.spec().codec.is_video() => {
                    if !self.gauge.take_frame(&media, Instant::now())? {
                        let writer = self.rtc.writer(media.mid);
                        _ = writer.map(|mut writer| {
                            writer.request_keyframe(None, str0m::media::KeyframeRequestKind::Pli)
                        });
                    }
                }
                Output::Event(Event::ChannelData(message)) => {
                    if let Ok(ToPage::Closed { reason }) = serde_json::from_slice(&message.data) {
                        return Err(failed(format!("the node closed the stream: {reason:?}")));
                    }
                }
                Output::Event(
                    Event::Closed
                    | Event::IceConnectionStateChange(IceConnectionState::Disconnected),
                ) => {
                    return Err(failed("the connection to the node was lost"));
                }
                Output::Event(_) => {}
            }
        }
    }
}
