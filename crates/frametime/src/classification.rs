//! Where a game is best run, after section 4.2 and appendix A.3 of "Performance Analysis of Game
//! Engines on Mobile and Fixed Devices" by Messaoudi, Ksentini, Simon and Bertin.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use crate::Statistics;

const LOW_RANGE_MS: f64 = 20.0;
const LOW_IQR_MS: f64 = 10.0;

/// The quality setting that a game ran at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = String, parse_err_fn = unknown_setting)]
pub enum QualitySetting {
    Good,
    Fast,
}

fn unknown_setting(_: &str) -> String {
    "write good or fast".to_owned()
}

impl QualitySetting {
    /// What p90 must be under. A plainer picture has to make up for it with twice the frame rate.
    pub fn limit_ms(self) -> f64 {
        match self {
            Self::Good => 33.0,
            Self::Fast => 16.0,
        }
    }
}

/// The worse is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Variability {
    Low,
    High,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Architecture {
    /// The device runs the game itself.
    ClientServer,
    /// A server runs all of it and streams video, since steady demand packs well.
    Cloud,
    /// The device and a server share it, since a server's share for the peaks would mostly idle.
    Offload,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Classification {
    pub playable: bool,
    pub variability: Variability,
}

impl Classification {
    pub fn of(statistics: &Statistics, setting: QualitySetting) -> Self {
        Self { playable: statistics.is_playable(setting), variability: statistics.variability() }
    }

    /// For one game captured at each setting. The worse verdict of each kind counts.
    pub fn of_both(good: &Statistics, fast: &Statistics) -> Self {
        let good = Self::of(good, QualitySetting::Good);
        let fast = Self::of(fast, QualitySetting::Fast);
        let variability = good.variability.max(fast.variability);
        Self { playable: good.playable && fast.playable, variability }
    }

    pub fn architecture(self) -> Architecture {
        match (self.playable, self.variability) {
            (true, _) => Architecture::ClientServer,
            (false, Variability::Low) => Architecture::Cloud,
            (false, Variability::High) => Architecture::Offload,
        }
    }
}

impl Statistics {
    pub fn is_playable(&self, setting: QualitySetting) -> bool {
        is_under(self.p90_ms, setting.limit_ms())
    }

    pub fn variability(&self) -> Variability {
        let is_low = is_under(self.range_ms, LOW_RANGE_MS) && is_under(self.iqr_ms, LOW_IQR_MS);
        if is_low { Variability::Low } else { Variability::High }
    }
}

/// In binary, 36.3 − 16.3 falls just short of 20, which must not tip a verdict.
fn is_under(ms: f64, limit_ms: f64) -> bool {
    ms < limit_ms - 1e-9
}
