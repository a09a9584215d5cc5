//! Colours as people write them.

use glam::Vec3;
use serde::Deserialize;

/// An sRGB colour, written `"#rrggbb"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, derive_more::Display)]
#[display("#{:02x}{:02x}{:02x}", _0[0], _0[1], _0[2])]
#[serde(try_from = "String")]
pub struct Color(pub [u8; 3]);

impl Color {
    /// The channels from 0 to 1, still gamma-encoded.
    pub fn to_vec3(self) -> Vec3 {
        Vec3::from(self.0.map(f32::from)) / 255.0
    }

    /// The channels from 0 to 1, in proportion to the light.
    pub fn to_linear(self) -> Vec3 {
        let decode =
            |it: f32| if it <= 0.04045 { it / 12.92 } else { ((it + 0.055) / 1.055).powf(2.4) };
        self.to_vec3().map(decode)
    }

    pub fn from_linear(channels: Vec3) -> Self {
        let encode = |it: f32| {
            if it <= 0.003_130_8 { it * 12.92 } else { 1.055 * it.powf(1.0 / 2.4) - 0.055 }
        };
        Self::from_vec3(channels.map(encode))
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
