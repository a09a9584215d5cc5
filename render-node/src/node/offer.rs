//! Answering a browser's WebRTC offer.

use std::{net::SocketAddr, sync::Arc, time::Instant};

use protocol::limits::{OFFER_BYTES, OFFER_SECTIONS};
use str0m::{
    Candidate, IceCreds, Rtc,
    change::SdpOffer,
    net::{Protocol, TcpType},
    rtp::Extension,
};

use super::media::{Inlet, MediaPort};
use crate::Codec;

/// Bytes of HUD messages that may wait for a page that has stopped reading.
pub(super) const WAITING_CHANNEL_BYTES: usize = 64 << 10;

/// Bytes in a message to the page: what a browser takes unless its offer says otherwise (RFC 8841),
/// and the most that is sent to any.
const USUAL_MESSAGE_BYTES: usize = 64 << 10;
const LARGEST_MESSAGE_BYTES: usize = 256 << 10;

/// While the channel is not clogged it has room for any message, and after that for a farewell.
const CHANNEL_BUFFER_BYTES: usize = WAITING_CHANNEL_BYTES + LARGEST_MESSAGE_BYTES + 1024;

/// What both ends have agreed on.
pub(super) struct Terms {
    pub(super) rtc: Rtc,
    pub(super) inlet: Inlet,
    pub(super) candidates: Vec<SocketAddr>,
    pub(super) codec: Codec,
    pub(super) message_bytes: usize,
}

/// Answers with the first of `codecs` that the offer has.
pub(super) fn answer(
    offer: &str,
    codecs: &[Codec],
    port: &Arc<MediaPort>,
) -> Result<(Terms, String), String> {
    if offer.len() > OFFER_BYTES || offer.matches("\nm=").count() > OFFER_SECTIONS {
        let kib = OFFER_BYTES >> 10;
        return Err(format!("it may have {kib} KiB and {OFFER_SECTIONS} media sections"));
    }
    let side_door = offer.contains("\no=mozilla").then(|| port.side_door()).flatten();
    let candidates = side_door.map_or_else(|| port.candidates.clone(), |door| vec![door]);
    let protocols =
        if side_door.is_some() { &[Protocol::Udp][..] } else { &[Protocol::Udp, Protocol::Tcp] };
    for &codec in codecs {
        let credentials = IceCreds::new();
        let mut rtc = configured(codec, credentials.clone());
        for protocol in protocols {
            for address in &candidates {
                rtc.add_local_candidate(candidate(*protocol, *address)?);
            }
        }
        let parsed = SdpOffer::from_sdp_string(offer).map_err(|error| error.to_string())?;
        let answer = rtc.sdp_api().accept_offer(parsed).map_err(|error| error.to_string())?;
        let answer = answer.to_sdp_string();
        let name = if codec == Codec::H264 { " H264/90000" } else { " VP8/90000" };
        if answer.contains(name) && !answer.contains("m=video 0 ") {
            let (inlet, message_bytes) = (port.inlet(&credentials.ufrag), message_bytes(offer));
            return Ok((Terms { rtc, inlet, candidates, codec, message_bytes }, answer));
        }
    }
    Err(format!("it asks for no video that can be sent, which is {codecs:?}"))
}

fn configured(codec: Codec, credentials: IceCreds) -> Rtc {
    let mut config = Rtc::builder()
        .set_ice_lite(true)
        .set_local_ice_credentials(credentials)
        .clear_codecs()
        .enable_opus(true, false)
        .enable_vp8(codec == Codec::Vp8)
        .set_extension(5, Extension::PlayoutDelay)
        .set_extension(8, Extension::ColorSpace)
        .set_sctp_max_buffered_amount(CHANNEL_BUFFER_BYTES)
        .enable_raw_packets(true);
    if codec == Codec::H264 {
        config.codec_config().add_h264(108.into(), Some(109.into()), true, 0x42e01f);
        config.codec_config().add_h264(127.into(), Some(121.into()), true, 0x42001f);
    }
    config.build(Instant::now())
}

fn candidate(protocol: Protocol, address: SocketAddr) -> Result<Candidate, String> {
    let candidate = match protocol {
        Protocol::Udp => Candidate::host(address, protocol),
        _ => Candidate::builder().tcp().host(address).tcptype(TcpType::Passive).build(),
    };
    candidate.map_err(|error| error.to_string())
}

/// The largest message to send to the browser that made `offer`.
fn message_bytes(offer: &str) -> usize {
    let stated = offer.lines().find_map(|line| line.strip_prefix("a=max-message-size:"));
    let bytes =
        stated.and_then(|bytes| bytes.trim().parse::<usize>().ok()).filter(|bytes| *bytes > 0);
    bytes.unwrap_or(USUAL_MESSAGE_BYTES).min(LARGEST_MESSAGE_BYTES)
}
