//! Answering a browser's WebRTC offer.

use std::{net::SocketAddr, sync::Arc, time::Instant};

use codec::{Codec, h264::H264Level};
use protocol::limits::{OFFER_BYTES, OFFER_SECTIONS};
use str0m::{
    Candidate, IceCreds, Rtc,
    change::SdpOffer,
    net::{Protocol, TcpType},
    rtp::Extension,
};

use super::media::{MediaPort, PeerSocket};

/// Bytes of HUD messages that may wait for a page that has stopped reading.
pub(super) const WAITING_CHANNEL_BYTES: usize = 64 << 10;

/// Bytes in a message to the page: what a browser takes unless its offer says otherwise (RFC 8841),
/// and the most that is sent to any.
const USUAL_MESSAGE_BYTES: usize = 64 << 10;
const LARGEST_MESSAGE_BYTES: usize = 256 << 10;

/// While the channel is not full it has room for any message, and after that for a close reason.
const CHANNEL_BUFFER_BYTES: usize = WAITING_CHANNEL_BYTES + LARGEST_MESSAGE_BYTES + 1024;

/// What both ends have agreed on.
pub(super) struct Negotiated {
    pub(super) rtc: Rtc,
    pub(super) socket: PeerSocket,
    pub(super) codec: Codec,
    /// The most that may be sent. VP8 has no levels, and keeps to the same.
    pub(super) level: H264Level,
    pub(super) answer: String,
}

/// Answers with the first of `codecs` that the offer has.
pub(super) fn answer(
    offer: &str,
    codecs: &[Codec],
    port: &Arc<MediaPort>,
) -> Result<Negotiated, String> {
    if offer.len() > OFFER_BYTES || offer.matches("\nm=").count() > OFFER_SECTIONS {
        let kib = OFFER_BYTES >> 10;
        return Err(format!("it may have {kib} KiB and {OFFER_SECTIONS} media sections"));
    }
    let local_port = offer.contains("\no=mozilla").then(|| port.local_port()).flatten();
    let candidates = local_port.map_or_else(|| port.candidates(), |address| vec![address]);
    let protocols =
        if local_port.is_some() { &[Protocol::Udp][..] } else { &[Protocol::Udp, Protocol::Tcp] };
    for &codec in codecs {
        let level = if codec == Codec::H264 { h264_level(offer) } else { Some(H264Level::HIGHEST) };
        let Some(level) = level else { continue };
        let credentials = IceCreds::new();
        let mut rtc = configured(codec, level, credentials.clone());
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
            let socket = PeerSocket::new(port, credentials.ufrag, candidates);
            return Ok(Negotiated { rtc, socket, codec, level, answer });
        }
    }
    Err(format!("it asks for no video that can be sent, which is {codecs:?}"))
}

fn configured(codec: Codec, level: H264Level, credentials: IceCreds) -> Rtc {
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
        let [constrained, baseline] = [0x42e000, 0x420000].map(|id| id | u32::from(level.idc));
        config.codec_config().add_h264(108.into(), Some(109.into()), true, constrained);
        config.codec_config().add_h264(127.into(), Some(121.into()), true, baseline);
    }
    config.build(Instant::now())
}

/// The level to answer with. `None` if the offer's is too low for any stream.
///
/// Browsers offer 3.1 whatever they can decode, and let the answer name another. An offer that does
/// not allow that binds both ends to its own level (RFC 6184, section 8.2.2).
fn h264_level(offer: &str) -> Option<H264Level> {
    let formats = offer.lines().filter(|line| line.starts_with("a=fmtp:"));
    let symmetric = formats.filter(|line| !line.contains("level-asymmetry-allowed=1"));
    let levels = symmetric.filter_map(|line| {
        let (_, after_profile) = line.split_once("profile-level-id=42")?;
        u8::from_str_radix(after_profile.get(2..4)?, 16).ok()
    });
    H264Level::within(levels.min().unwrap_or(H264Level::HIGHEST.idc))
}

fn candidate(protocol: Protocol, address: SocketAddr) -> Result<Candidate, String> {
    let candidate = match protocol {
        Protocol::Udp => Candidate::host(address, protocol),
        _ => Candidate::builder().tcp().host(address).tcptype(TcpType::Passive).build(),
    };
    candidate.map_err(|error| error.to_string())
}

/// The largest message to send to the browser that made `offer`.
pub(super) fn message_bytes(offer: &str) -> usize {
    let stated = offer.lines().find_map(|line| line.strip_prefix("a=max-message-size:"));
    let bytes =
        stated.and_then(|bytes| bytes.trim().parse::<usize>().ok()).filter(|bytes| *bytes > 0);
    bytes.unwrap_or(USUAL_MESSAGE_BYTES).min(LARGEST_MESSAGE_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_answer_keeps_to_the_offers_level_only_where_it_must() {
        let level = |parameters: &str| {
            let offer = format!("v=0\r\na=fmtp:111 minptime=10\r\na=fmtp:108 {parameters}\r\n");
            h264_level(&offer).map(|level| level.idc)
        };

        assert_eq!(level("level-asymmetry-allowed=1;profile-level-id=42e01f"), Some(52));
        assert_eq!(level("packetization-mode=1;profile-level-id=42e01f"), Some(31));
        assert_eq!(level("profile-level-id=42e00a"), None);
        assert_eq!(level("profile-level-id=42\u{e9}"), Some(52));
    }
}
