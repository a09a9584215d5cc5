//! A bad connection, put between a viewer's socket and its WebRTC.
//!
//! Nothing here has a socket or a clock. Times are counted from when a viewer's link began.

mod link;
mod monitor;
mod plan;
mod trace;

pub use self::plan::LinkPlan;
pub(crate) use self::{
    link::{Delivery, EmulatedLink, UdpPacket},
    monitor::{LinkMonitor, LinkRecord},
    trace::Trace,
};
