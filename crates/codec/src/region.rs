//! Region-of-interest (ROI) encoding.

/// A part of a picture that deserves more bits than the rest.
#[derive(Clone, Copy, Debug)]
pub struct RegionOfInterest {
    /// In pixels from the top left.
    pub min: [u32; 2],
    pub max: [u32; 2],
    /// From 0 to 1.
    pub importance: f32,
}
