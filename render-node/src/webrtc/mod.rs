//! WebRTC to a browser, on `str0m`.
//!
//! A session's [`PeerConnection`] begins with the answer to an `offer`. Encoded frames go from it as
//! RTP packets through the `pacer` to the node's one `media` port. Back from that port come the
//! page's messages, for the view, and RTCP: TWCC for the `bandwidth` estimate, NACK and PLI.

mod bandwidth;
mod media;
mod offer;
mod pacer;
mod peer;

pub use self::media::AnnouncedAddress;
pub(crate) use self::{
    bandwidth::FIRST_ESTIMATE_BPS,
    media::MediaPort,
    peer::{PeerConnection, PeerEvent},
};
