//! Colours as people write them.

use glam::Vec3;
use serde::Deserialize;

/// An sRGB colour, written `"#rrggbb"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, derive_more::Display)]
#[display("#{:02x}{:02x}{:02x}", _0[0], _0[1], _0[2])]
#[serde(try_from = "String")]
pub struct Color(pub [u8; 3]);

impl Color {
    /// The channels from 0 to 1, still gamma-encoded.
    pub fn to_vec3(self) -> Vec3 {
        Vec3::from(self.0.map(f32::from)) / 255.0
    }

    pub fn from_vec3(channels: Vec3) -> Self {
        Self((channels * 255.0).round().to_array().map(|channel| channel as u8))
    }
}

impl TryFrom<String> for Color {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let digits = text.trim().strip_prefix('#').filter(|digits| digits.len() == 6);
        match digits.and_then(|digits| u32::from_str_radix(digits, 16).ok()).map(u32::to_be_bytes) {
            Some([_, red, green, blue]) => Ok(Self([red, green, blue])),
            None => Err(format!("{text:?} is not a colour; write one like \"#ff8800\"")),
        }
    }
}
