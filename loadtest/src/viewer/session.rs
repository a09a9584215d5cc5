//! A connected viewer: its socket, its link and its WebRTC.

use std::{
    net::SocketAddr,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use protocol::channel::{CloseReason, ToPage};
use str0m::{
    Event, IceConnectionState, Input, Output, Rtc,
    channel::ChannelId,
    media::{KeyframeRequestKind, Mid},
    net::{Protocol, Receive},
    rtp::RtpPacket,
};
use tokio::net::UdpSocket;

use super::{ViewerPlan, assembler::Assembler, connect::Connection, gauge::Gauge, script::Script};
use crate::{
    LinkPlan, LoadTestError,
    emulation::{Datagram, Link},
};

/// How long a viewer waits for its first picture, on a link that could bring one.
const FIRST_PICTURE_TIMEOUT: Duration = Duration::from_secs(15);

/// How often it tells the node what it holds, as the page does.
const CONTROLS_INTERVAL: Duration = Duration::from_millis(100);

/// Silence after which the node counts as dead. Its sound alone is fifty packets a second, which
/// reach the socket even while the emulated link is down.
const SILENCE: Duration = Duration::from_millis(1500);

/// Why a session has stopped playing. After any but the last it can go on.
pub(super) enum Pause {
    FirstPicture,
    Move(protocol::Signed<protocol::calls::world::Ticket>),
    Lost(&'static str),
}

pub(super) struct Session {
    rtc: Rtc,
    socket: UdpSocket,
    address: SocketAddr,
    channel: ChannelId,
    video: Mid,
    link: Link,
    /// What the link counts its time from.
    began: Instant,
    /// The latest time that the connection was told, which must never go back.
    clock: Instant,
    assembler: Assembler,
    script: Script,
    gauge: Arc<Mutex<Gauge>>,
    /// One more than that of the connection which it replaces.
    generation: u32,
    has_picture: bool,
    heard: Option<Instant>,
    pause: Option<Pause>,
}

impl Session {
    pub(super) fn new(
        connection: Connection,
        plan: &ViewerPlan,
        gauge: Arc<Mutex<Gauge>>,
        began: Instant,
    ) -> Self {
        let Connection { rtc, socket, address, channel, video } = connection;
        let generation = gauge.lock().generation + 1;
        Self {
            rtc,
            socket,
            address,
            channel,
            video,
            link: Link::new(plan.link.clone(), plan.seed),
            began,
            clock: Instant::now(),
            assembler: Assembler::default(),
            script: Script::new(plan.seed),
            gauge,
            generation,
            has_picture: false,
            heard: None,
            pause: None,
        }
    }

    /// It is safe to cancel.
    pub(super) async fn play(&mut self) -> Result<Pause, LoadTestError> {
        let mut next_controls = Instant::now();
        let mut expecting_since = Instant::now();
        let mut buffer = [0; 2048];
        loop {
            let rtc_due = self.drain()?;
            if let Some(pause) = self.pause.take() {
                return Ok(pause);
            }
            let link_due = self.link.poll_timeout().map_or(rtc_due, |due| self.began + due);
            let wake_at = rtc_due.min(link_due).min(next_controls);
            let received =
                tokio::time::timeout_at(wake_at.into(), self.socket.recv_from(&mut buffer)).await;
            let now = Instant::now();
            if received.is_err()
                && self.has_picture
                && self.heard.is_some_and(|heard| now - heard > SILENCE)
            {
                return Ok(Pause::Lost("the node fell silent"));
            }
            if let Ok(Ok((length, peer))) = received {
                self.heard = Some(now);
                let datagram = Datagram { peer, bytes: buffer[..length].to_vec() };
                self.gauge.lock().take_fate(self.link.handle_down(datagram, now - self.began));
            }
            self.deliver(now)?;
            self.recover(now);
            if now >= rtc_due {
                self.clock = now;
                self.rtc.handle_input(Input::Timeout(now)).map_err(LoadTestError::stream)?;
            }
            if now >= next_controls {
                // An uneven rhythm keeps inputs from falling at one point of the frame interval.
                next_controls =
                    now + CONTROLS_INTERVAL.mul_f32(0.7 + 0.3 * self.script.random.f32());
                self.drain()?;
                self.send_controls(now);
                self.gauge.lock().keep_time(now);
                if self.has_picture || self.gauge.lock().is_dip(now) {
                    expecting_since = now;
                } else if now - expecting_since > FIRST_PICTURE_TIMEOUT {
                    return Err(LoadTestError::stream(
                        "no picture came; UDP to the node's --media or --announce address must be open",
                    ));
                }
            }
        }
    }

    /// The goodbye goes past the emulated link, since nobody will be left to wait for its delay.
    pub(super) fn hang_up(&mut self) {
        self.link = Link::new(LinkPlan::default(), 0);
        if self.rtc.close().is_ok() {
            _ = self.drain();
        }
    }

    /// Hands over what has come out of the link, at the time when it did: the node's estimate of
    /// the bandwidth rests on those times, and this task wakes later and less evenly.
    fn deliver(&mut self, now: Instant) -> Result<(), LoadTestError> {
        while let Some((arrived, datagram)) = self.link.poll_down(now - self.began) {
            self.clock = self.clock.max(self.began + arrived);
            self.gauge.lock().take_datagram(&datagram, now);
            if let Ok(receive) =
                Receive::new(Protocol::Udp, datagram.peer, self.address, &datagram.bytes)
            {
                self.rtc
                    .handle_input(Input::Receive(self.clock, receive))
                    .map_err(LoadTestError::stream)?;
                self.drain()?;
            }
        }
        Ok(())
    }

    fn recover(&mut self, now: Instant) {
        if self.assembler.poll_keyframe_request(now) {
            let mut api = self.rtc.direct_api();
            if let Some(stream) = api.stream_rx_by_mid(self.video, None) {
                stream.request_keyframe(KeyframeRequestKind::Pli);
                self.gauge.lock().count_keyframe_request();
            }
        }
    }

    fn send_controls(&mut self, now: Instant) {
        let Some(mut channel) = self.rtc.channel(self.channel).filter(|_| self.has_picture) else {
            return;
        };
        let (message, is_probe) = self.script.next();
        let sent =
            channel.write(false, &serde_json::to_vec(&message).expect("messages are plain data"));
        if is_probe && matches!(sent, Ok(true)) {
            self.gauge.lock().expect_turn(now);
        }
    }

    /// Handles all that the connection has to give, and returns when it next needs the time.
    fn drain(&mut self) -> Result<Instant, LoadTestError> {
        loop {
            while let Some(datagram) = self.link.poll_up(self.began.elapsed()) {
                _ = self.socket.try_send_to(&datagram.bytes, datagram.peer);
            }
            match self.rtc.poll_output().map_err(LoadTestError::stream)? {
                Output::Timeout(at) => return Ok(at),
                Output::Transmit(transmit) => {
                    let datagram =
                        Datagram { peer: transmit.destination, bytes: transmit.contents.into() };
                    self.gauge
                        .lock()
                        .take_fate(self.link.handle_up(datagram, self.began.elapsed()));
                }
                Output::Event(Event::RtpPacket(packet)) => self.take_packet(packet)?,
                Output::Event(Event::MediaIngressStats(stats)) if stats.mid == self.video => {
                    if let Some(round_trip) = stats.rtt {
                        self.assembler.handle_round_trip(round_trip);
                    }
                }
                Output::Event(Event::ChannelData(message)) => {
                    match serde_json::from_slice(&message.data) {
                        Ok(ToPage::Move { ticket }) => self.pause = Some(Pause::Move(ticket)),
                        Ok(ToPage::Closed { reason: CloseReason::Shutdown }) => {
                            self.pause = Some(Pause::Lost("the node stopped"))
                        }
                        Ok(ToPage::Closed { reason: CloseReason::WorldLost }) => {
                            self.pause = Some(Pause::Lost("the world was lost"))
                        }
                        Ok(ToPage::Closed { reason }) => {
                            return Err(LoadTestError::stream(format!(
                                "the node closed the stream: {reason:?}"
                            )));
                        }
                        _ => {}
                    }
                }
                Output::Event(
                    Event::Closed
                    | Event::IceConnectionStateChange(IceConnectionState::Disconnected),
                ) => {
                    self.pause.get_or_insert(Pause::Lost("the connection to the node was lost"));
                }
                Output::Event(_) => {}
            }
        }
    }

    fn take_packet(&mut self, packet: RtpPacket) -> Result<(), LoadTestError> {
        let codec =
            self.rtc.codec_config().find(|params| params.pt() == packet.header.payload_type);
        if !codec.is_some_and(|params| params.spec().codec.is_video()) {
            return Ok(());
        }
        let now = Instant::now();
        self.assembler.handle_packet(*packet.seq_no, packet.payload, packet.header.marker, now);
        while let Some(frame) = self.assembler.poll_frame(now) {
            let mut gauge = self.gauge.lock();
            if gauge.generation > self.generation {
                continue;
            }
            gauge.generation = self.generation;
            if !gauge.take_frame(&frame, now)? {
                self.assembler.handle_refusal();
            } else if !std::mem::replace(&mut self.has_picture, true) {
                self.pause.get_or_insert(Pause::FirstPicture);
            }
        }
        Ok(())
    }
}
