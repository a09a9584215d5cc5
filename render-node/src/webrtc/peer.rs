//! One browser's WebRTC connection.

use std::{
    net::SocketAddr,
    sync::Arc,
    time::{Duration, Instant},
};

use codec::{Codec, h264::H264Level};
use protocol::{
    Quota, RateLimiter,
    calls::node::ViewError,
    channel::{CloseReason, FromPage, ToPage},
    limits::{CHANNEL_MESSAGE_BYTES, CHANNEL_MESSAGES_PER_SECOND},
};
use str0m::{
    Event, IceConnectionState, Input, Output, Rtc, RtcError,
    channel::ChannelId,
    format::Codec as RtpCodec,
    media::{Frequency, MediaKind, MediaTime, Mid, Pt, Writer},
    net::{Receive, Transmit},
    rtp::{RawPacket, VideoColorSpace, rtcp::Rtcp},
};
use tokio::time::{timeout, timeout_at};

use super::{
    media::{MediaPort, PeerSocket, RemoteEndpoint},
    offer::{self, Negotiated, WAITING_CHANNEL_BYTES},
    pacer::{self, Pacer, RtpPacket},
};
use crate::{NetworkFeedback, PageChannel, VideoFrame, view::encode_for_page};

/// Packets that are kept to answer a NACK with.
const RTX_PACKETS: usize = 1024;

/// A PLI that comes within the RTT and this of a keyframe was made before that arrived.
const KEYFRAME_PAUSE: Duration = Duration::from_millis(150);

const BT709_LIMITED: VideoColorSpace = VideoColorSpace {
    primaries: 1,
    transfer: 13,
    matrix: 1,
    range: 1,
    chroma_siting_horizontal: 0,
    chroma_siting_vertical: 0,
    hdr_metadata: None,
};

pub(crate) enum PeerEvent {
    Connected,
    ChannelOpen,
    Message(FromPage),
    KeyframeWanted,
    /// The page has passed the limit on a message's size, or on their rate.
    Flooding,
    Closed,
}

pub(crate) struct PeerConnection {
    rtc: Rtc,
    socket: PeerSocket,
    pub(crate) codec: Codec,
    pub(crate) level: H264Level,
    video: Option<Mid>,
    audio: Option<Mid>,
    channel: Option<ChannelId>,
    message_bytes: usize,
    pacer: Pacer,
    /// A media packet, until the event that follows it tells its number.
    unnumbered: Option<RtpPacket>,
    last_keyframe: Option<Instant>,
    messages: RateLimiter,
    opened: Instant,
    /// When the connection next needs the time.
    wake_at: Instant,
}

impl PeerConnection {
    /// Takes an offer, and answers it with the first of `codecs` that it has.
    pub(crate) fn answer(
        offer: &str,
        codecs: &[Codec],
        port: &Arc<MediaPort>,
    ) -> Result<(Self, String), ViewError> {
        let Negotiated { rtc, socket, codec, level, answer } =
            offer::answer(offer, codecs, port).map_err(ViewError::BadOffer)?;
        let now = Instant::now();
        let peer = Self {
            rtc,
            socket,
            codec,
            level,
            video: None,
            audio: None,
            channel: None,
            message_bytes: offer::message_bytes(offer),
            pacer: Pacer::new(now),
            unnumbered: None,
            last_keyframe: None,
            messages: RateLimiter::default(),
            opened: now,
            wake_at: now,
        };
        Ok((peer, answer))
    }

    /// Waits for a datagram or for [`PeerConnection::wake_at`], and takes it in. It is safe to cancel.
    pub(crate) async fn wait(&mut self) -> Result<(), RtcError> {
        let received = timeout_at(self.wake_at.into(), self.socket.datagrams.recv()).await;
        let Ok(Some((RemoteEndpoint { protocol, address: source }, bytes))) = received else {
            return self.rtc.handle_input(Input::Timeout(Instant::now()));
        };
        // Behind NAT the socket cannot tell which candidate was used, and any will do.
        let alike = |candidate: &&SocketAddr| candidate.is_ipv4() == source.is_ipv4();
        let candidates = &self.socket.candidates;
        let destination = *candidates.iter().find(alike).unwrap_or(&candidates[0]);
        match Receive::new(protocol, source, destination, &bytes) {
            Ok(receive) => self.rtc.handle_input(Input::Receive(Instant::now(), receive)),
            Err(_) => Ok(()),
        }
    }

    /// Says whether the data channel opened before the connection closed.
    pub(crate) async fn until_channel_opens(&mut self) -> Result<bool, RtcError> {
        loop {
            match self.poll()? {
                Some(PeerEvent::ChannelOpen) => return Ok(true),
                Some(PeerEvent::Closed) => return Ok(false),
                Some(_) => {}
                None => self.wait().await?,
            }
        }
    }

    /// Sends what is ready to be sent, until there is an event or nothing more to do.
    pub(crate) fn poll(&mut self) -> Result<Option<PeerEvent>, RtcError> {
        loop {
            match self.rtc.poll_output()? {
                _ if !self.rtc.is_alive() => return Ok(Some(PeerEvent::Closed)),
                Output::Transmit(Transmit { proto, destination, contents, .. }) => {
                    let destination = RemoteEndpoint { protocol: proto, address: destination };
                    if !is_media(&contents) {
                        self.socket.send(destination, &contents);
                        continue;
                    }
                    let packet = RtpPacket { destination, bytes: contents.into(), number: None };
                    if let Some(earlier) = self.unnumbered.replace(packet) {
                        self.pacer.push(earlier);
                    }
                }
                Output::Timeout(at) if at <= Instant::now() => {
                    self.rtc.handle_input(Input::Timeout(Instant::now()))?
                }
                Output::Timeout(at) => {
                    let departure =
                        self.pacer.flush(Instant::now(), |to, bytes| self.socket.send(to, bytes));
                    self.wake_at = departure.map_or(at, |departure| departure.min(at));
                    return Ok(None);
                }
                Output::Event(event) => {
                    if let Some(event) = self.handle_event(event) {
                        return Ok(Some(event));
                    }
                }
            }
        }
    }

    fn handle_event(&mut self, event: Event) -> Option<PeerEvent> {
        match event {
            Event::Connected => return Some(PeerEvent::Connected),
            Event::MediaAdded(media) if media.kind == MediaKind::Video => {
                self.video = Some(media.mid);
                // By default RTX stops at 15% of the traffic, which a low bitrate soon reaches.
                if let Some(stream) = self.rtc.direct_api().stream_tx_by_mid(media.mid, None) {
                    stream.set_rtx_cache(RTX_PACKETS, pacer::RTX_WINDOW, None);
                }
            }
            Event::MediaAdded(media) => self.audio = Some(media.mid),
            Event::ChannelOpen(id, _) if self.channel.is_none() => {
                self.channel = Some(id);
                return Some(PeerEvent::ChannelOpen);
            }
            Event::ChannelData(message) => return self.handle_channel_data(&message.data),
            Event::KeyframeRequest(_) => return self.want_keyframe(),
            Event::RawPacket(packet) => return self.handle_raw_packet(*packet),
            Event::Closed
            | Event::ChannelClose(_)
            | Event::IceConnectionStateChange(IceConnectionState::Disconnected) => {
                return Some(PeerEvent::Closed);
            }
            _ => {}
        }
        None
    }

    /// A message that is not understood is ignored.
    fn handle_channel_data(&mut self, message: &[u8]) -> Option<PeerEvent> {
        const MESSAGES: Quota = Quota {
            burst: CHANNEL_MESSAGES_PER_SECOND,
            interval: Duration::from_micros(1_000_000 / CHANNEL_MESSAGES_PER_SECOND as u64),
        };
        let is_allowed = self.messages.acquire(MESSAGES, self.opened.elapsed()).is_ok();
        if message.len() > CHANNEL_MESSAGE_BYTES || !is_allowed {
            return Some(PeerEvent::Flooding);
        }
        serde_json::from_slice(message).ok().map(PeerEvent::Message)
    }

    pub(crate) fn feedback(&self, now: Instant) -> NetworkFeedback {
        NetworkFeedback {
            estimate_bps: self.pacer.bandwidth.estimate_bps(),
            is_congested: self.pacer.is_congested(now),
            round_trip: self.pacer.bandwidth.rtt(),
            loss: self.pacer.loss(),
        }
    }

    pub(crate) fn wants_audio(&self) -> bool {
        self.audio.is_some()
    }

    fn handle_raw_packet(&mut self, packet: RawPacket) -> Option<PeerEvent> {
        match packet {
            RawPacket::RtpTx(header, _) => {
                let number = header.ext_vals.transport_cc;
                self.pacer.push(RtpPacket { number, ..self.unnumbered.take()? });
            }
            RawPacket::RtcpRx(Rtcp::Twcc(report)) => {
                let first = u64::from(report.base_seq);
                let zero = self.opened;
                let seconds = |at: Instant| (at - zero).as_secs_f64();
                let arrivals = report.into_iter(zero, first.into());
                let arrivals = arrivals.map(|(number, _, at)| (*number as u16, at.map(seconds)));
                if self.pacer.handle_twcc(arrivals, Instant::now()) {
                    return self.want_keyframe();
                }
            }
            _ => {}
        }
        None
    }

    fn want_keyframe(&mut self) -> Option<PeerEvent> {
        let pause = self.pacer.bandwidth.rtt() + KEYFRAME_PAUSE;
        self.last_keyframe.is_none_or(|last| last.elapsed() > pause).then(|| {
            self.last_keyframe = Some(Instant::now());
            PeerEvent::KeyframeWanted
        })
    }

    /// Sends a frame, to be shown as soon as it is decoded.
    pub(crate) fn send_video(&mut self, frame: &VideoFrame) -> Result<(), RtcError> {
        let codecs = [RtpCodec::H264, RtpCodec::Vp8];
        let Some((writer, pt)) = self.writer(self.video, &codecs) else { return Ok(()) };
        let writer = writer.playout_delay(MediaTime::ZERO, MediaTime::ZERO);
        let time = MediaTime::new(frame.timestamp, Frequency::NINETY_KHZ);
        // VP8 has no field of its own for the colour space.
        writer.color_space(BT709_LIMITED).write(pt, frame.due, time, frame.encoded.bytes.as_slice())
    }

    pub(crate) fn send_audio(&mut self, bytes: &[u8], timestamp: u64) -> Result<(), RtcError> {
        let Some((writer, pt)) = self.writer(self.audio, &[RtpCodec::Opus]) else { return Ok(()) };
        let time = MediaTime::new(timestamp, Frequency::FORTY_EIGHT_KHZ);
        writer.write(pt, Instant::now(), time, bytes)
    }

    /// A track's writer, and the first payload type that the browser offered for any of `codecs`.
    fn writer(&mut self, track: Option<Mid>, codecs: &[RtpCodec]) -> Option<(Writer<'_>, Pt)> {
        let writer = self.rtc.writer(track?)?;
        let pt = writer.payload_params().find(|params| codecs.contains(&params.spec().codec))?.pt();
        Some((writer, pt))
    }

    fn write(&mut self, message: &ToPage) -> bool {
        let Some(mut channel) = self.channel.and_then(|id| self.rtc.channel(id)) else {
            return false;
        };
        channel.write(false, &encode_for_page(message, self.message_bytes)).unwrap_or(false)
    }

    /// The bytes that wait in the data channel, if it is open.
    fn buffered_bytes(&mut self) -> Option<usize> {
        Some(self.rtc.channel(self.channel?)?.buffered_amount())
    }

    /// Flushes the data channel, with the reason last, and closes the connection.
    pub(crate) async fn close(mut self, reason: Option<CloseReason>) {
        const FLUSH_TIMEOUT: Duration = Duration::from_millis(500);
        if let Some(reason) = reason {
            self.write(&ToPage::Closed { reason });
        }
        let flush = async {
            while !matches!(self.poll()?, Some(PeerEvent::Closed))
                && self.buffered_bytes() > Some(0)
            {
                self.wait().await?;
            }
            Ok::<_, RtcError>(())
        };
        _ = timeout(FLUSH_TIMEOUT, flush).await;
        if self.rtc.close().is_ok() {
            _ = self.poll();
        }
    }
}

impl PageChannel for PeerConnection {
    /// There is no room before the channel opens, or while it is full.
    fn try_send(&mut self, message: impl FnOnce() -> ToPage) -> bool {
        self.buffered_bytes().is_some_and(|bytes| bytes < WAITING_CHANNEL_BYTES)
            && self.write(&message())
    }
}

/// Whether a datagram is RTP, and not RTCP, DTLS or STUN (RFC 7983 and RFC 5761).
fn is_media(datagram: &[u8]) -> bool {
    matches!(datagram, [128..=191, kind, ..] if !(64..=95).contains(&(kind & 0x7f)))
}
