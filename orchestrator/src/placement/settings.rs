//! What an admin sets.

use std::{fmt, str::FromStr};

/// The share of frames that may be late. At 1, nothing is refused for what it costs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Risk(f32);

impl Risk {
    pub fn new(share: f32) -> Option<Self> {
        (0.0..=1.0).contains(&share).then_some(Self(share.abs()))
    }

    pub fn share(self) -> f32 {
        self.0
    }
}

impl Default for Risk {
    fn default() -> Self {
        Self(0.01)
    }
}

impl fmt::Display for Risk {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}%", (f64::from(self.0) * 1e6).round() / 1e4)
    }
}

impl FromStr for Risk {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let (number, whole) = text.strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
        let share = number.trim().parse::<f64>().ok().map(|number| (number / whole) as f32);
        // A bare 1 is more likely meant as 1% than as all.
        let share = share.filter(|share| *share < 1.0 || text.ends_with('%'));
        let hint = "write the share of frames that may be late like 0.01 or 1%";
        share.and_then(Self::new).ok_or_else(|| hint.to_owned())
    }
}

/// Which of the devices that fit a session takes it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[strum(parse_err_ty = String, parse_err_fn = unknown_strategy)]
pub enum PlacementStrategy {
    /// The fullest, so that others empty and can be released.
    #[default]
    Fill,
    /// The emptiest, for machines that cost the same busy or idle.
    Spread,
}

fn unknown_strategy(_: &str) -> String {
    "use fill or spread".to_owned()
}
