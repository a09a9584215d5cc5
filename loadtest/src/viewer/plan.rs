//! What one viewer is to do.

use std::{path::PathBuf, time::Duration};

use protocol::video::ViewSettings;

use crate::LinkPlan;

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
