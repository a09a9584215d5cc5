//! A connected viewer: its socket, its link and its WebRTC.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use protocol::{
    Signed,
    channel::{CloseReason, ToPage},
    ticket::Ticket,
};
use str0m::{
    Event, IceConnectionState, Input, Output,
    media::KeyframeRequestKind,
    net::{Protocol, Receive},
    rtp::RtpPacket,
};

use super::{
    connect::{PeerConnection, ViewerPlan},
    jitter_buffer::JitterBuffer,
    meter::VideoMeter,
    script::InputScript,
};
use crate::{
    LinkPlan, LoadTestError,
    emulation::{EmulatedLink, UdpPacket},
    error::Result,
};

/// How long a viewer waits for its first picture, on a link that could bring one.
const FIRST_PICTURE_TIMEOUT: Duration = Duration::from_secs(15);

/// How often it tells the node what it holds, as the page does.
const CONTROLS_INTERVAL: Duration = Duration::from_millis(100);

/// Silence after which the node counts as dead. Its sound alone is fifty packets a second, which
/// reach the socket even while the emulated link is down.
const SILENCE_TIMEOUT: Duration = Duration::from_millis(1500);

/// Why a session has stopped playing. After any but the last it can go on.
pub(super) enum SessionEvent {
    FirstPicture,
    Move(Signed<Ticket>),
    Lost(&'static str),
}

pub(super) struct ViewerSession {
    peer: PeerConnection,
    link: EmulatedLink,
    /// What the link counts its time from.
    began: Instant,
    /// The latest time that was given to the connection, which must never go back.
    clock: Instant,
    jitter_buffer: JitterBuffer,
    script: InputScript,
    meter: Arc<Mutex<VideoMeter>>,
    /// One more than that of the connection which it replaces.
    generation: u32,
    has_picture: bool,
    last_received: Option<Instant>,
    event: Option<SessionEvent>,
}

impl ViewerSession {
    pub(super) fn new(
        peer: PeerConnection,
        plan: &ViewerPlan,
        meter: &Arc<Mutex<VideoMeter>>,
    ) -> Self {
        let VideoMeter { began, generation, .. } = *meter.lock();
        Self {
            peer,
            link: EmulatedLink::new(plan.link.clone(), plan.seed),
            began,
            clock: Instant::now(),
            jitter_buffer: JitterBuffer::default(),
            script: InputScript::new(plan.seed),
            meter: meter.clone(),
            generation: generation + 1,
            has_picture: false,
            last_received: None,
            event: None,
        }
    }

    /// It is safe to cancel.
    pub(super) async fn play(&mut self) -> Result<SessionEvent> {
        let mut next_controls = Instant::now();
        let mut expecting_since = Instant::now();
        let mut buffer = [0; 2048];
        loop {
            let rtc_due = self.drain()?;
            if let Some(event) = self.event.take() {
                return Ok(event);
            }
            let link_due = self.link.poll_timeout().map_or(rtc_due, |due| self.began + due);
            let wake_at = rtc_due.min(link_due).min(next_controls);
            let receiving = self.peer.socket.recv_from(&mut buffer);
            let received = tokio::time::timeout_at(wake_at.into(), receiving).await;
            let now = Instant::now();
            let is_silent = self.last_received.is_some_and(|at| now - at > SILENCE_TIMEOUT);
            if received.is_err() && self.has_picture && is_silent {
                return Ok(SessionEvent::Lost("the node fell silent"));
            }
            if let Ok(Ok((length, peer))) = received {
                self.last_received = Some(now);
                let datagram = UdpPacket { peer, bytes: buffer[..length].to_vec() };
                let delivery = self.link.handle_down(datagram, now - self.began);
                self.meter.lock().handle_delivery(delivery);
            }
            self.deliver(now)?;
            self.request_keyframe_if_due(now);
            if now >= rtc_due {
                self.clock = now;
                self.peer.rtc.handle_input(Input::Timeout(now)).map_err(LoadTestError::stream)?;
            }
            if now >= next_controls {
                // An uneven rhythm keeps inputs from falling at one point of the frame interval.
                next_controls =
                    now + CONTROLS_INTERVAL.mul_f32(0.7 + 0.3 * self.script.random.f32());
                self.drain()?;
                self.send_controls(now);
                self.meter.lock().advance(now);
                if self.has_picture || self.meter.lock().is_dip(now) {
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
    pub(super) fn close(&mut self) {
        self.link = EmulatedLink::new(LinkPlan::default(), 0);
        if self.peer.rtc.close().is_ok() {
            _ = self.drain();
        }
    }

    /// Hands over what has come out of the link, at the time when it did: the node's estimate of
    /// the bandwidth rests on those times, and this task wakes later and less evenly.
    fn deliver(&mut self, now: Instant) -> Result<()> {
        while let Some((arrived, datagram)) = self.link.poll_down(now - self.began) {
            self.clock = self.clock.max(self.began + arrived);
            self.meter.lock().handle_datagram(&datagram, now);
            let UdpPacket { peer, bytes } = &datagram;
            if let Ok(receive) = Receive::new(Protocol::Udp, *peer, self.peer.address, bytes) {
                let input = Input::Receive(self.clock, receive);
                self.peer.rtc.handle_input(input).map_err(LoadTestError::stream)?;
                self.drain()?;
            }
        }
        Ok(())
    }

    fn request_keyframe_if_due(&mut self, now: Instant) {
        if self.jitter_buffer.poll_keyframe_request(now) {
            let mut api = self.peer.rtc.direct_api();
            if let Some(stream) = api.stream_rx_by_mid(self.peer.video, None) {
                stream.request_keyframe(KeyframeRequestKind::Pli);
                self.meter.lock().stats.lock().keyframe_requests += 1;
            }
        }
    }

    fn send_controls(&mut self, now: Instant) {
        let channel = self.peer.rtc.channel(self.peer.channel).filter(|_| self.has_picture);
        let Some(mut channel) = channel else { return };
        let (message, is_probe) = self.script.next();
        let json = serde_json::to_vec(&message).expect("messages are plain data");
        if matches!(channel.write(false, &json), Ok(true)) && is_probe {
            self.meter.lock().expect_turn(now);
        }
    }

    /// Handles all that the connection has to give, and returns when it next needs the time.
    fn drain(&mut self) -> Result<Instant> {
        loop {
            while let Some(datagram) = self.link.poll_up(self.began.elapsed()) {
                _ = self.peer.socket.try_send_to(&datagram.bytes, datagram.peer);
            }
            match self.peer.rtc.poll_output().map_err(LoadTestError::stream)? {
                Output::Timeout(at) => return Ok(at),
                Output::Transmit(transmit) => {
                    let datagram =
                        UdpPacket { peer: transmit.destination, bytes: transmit.contents.into() };
                    let delivery = self.link.handle_up(datagram, self.began.elapsed());
                    self.meter.lock().handle_delivery(delivery);
                }
                Output::Event(event) => self.handle_event(event)?,
            }
        }
    }

    fn handle_event(&mut self, event: Event) -> Result<()> {
        match event {
            Event::RtpPacket(packet) => self.handle_packet(packet)?,
            Event::MediaIngressStats(stats) if stats.mid == self.peer.video => {
                if let Some(round_trip) = stats.rtt {
                    self.jitter_buffer.handle_round_trip(round_trip);
                }
            }
            Event::ChannelData(message) => match serde_json::from_slice(&message.data) {
                Ok(ToPage::Move { ticket }) => self.event = Some(SessionEvent::Move(ticket)),
                Ok(ToPage::Closed { reason }) => self.event = Some(closed(reason)?),
                _ => {}
            },
            Event::Closed | Event::IceConnectionStateChange(IceConnectionState::Disconnected) => {
                self.event.get_or_insert(SessionEvent::Lost("the connection to the node was lost"));
            }
            _ => {}
        }
        Ok(())
    }

    fn handle_packet(&mut self, packet: RtpPacket) -> Result<()> {
        let codec =
            self.peer.rtc.codec_config().find(|params| params.pt() == packet.header.payload_type);
        if !codec.is_some_and(|params| params.spec().codec.is_video()) {
            return Ok(());
        }
        let now = Instant::now();
        self.jitter_buffer.handle_packet(*packet.seq_no, packet.payload, packet.header.marker, now);
        while let Some(frame) = self.jitter_buffer.poll_frame(now) {
            let mut meter = self.meter.lock();
            if meter.generation > self.generation {
                continue;
            }
            meter.generation = self.generation;
            if !meter.handle_frame(&frame, now)? {
                self.jitter_buffer.handle_decode_error();
            } else if !std::mem::replace(&mut self.has_picture, true) {
                self.event.get_or_insert(SessionEvent::FirstPicture);
            }
        }
        Ok(())
    }
}

/// A viewer comes back after a failure in the realm. Any other reason fails it.
fn closed(reason: CloseReason) -> Result<SessionEvent> {
    match reason {
        CloseReason::Shutdown => Ok(SessionEvent::Lost("the node stopped")),
        CloseReason::WorldLost => Ok(SessionEvent::Lost("the world was lost")),
        _ => Err(LoadTestError::Stream(format!("the node closed the stream: {reason:?}"))),
    }
}
