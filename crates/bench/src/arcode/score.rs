//! How far decoded pictures are from their sources.

use codec::{RegionOfInterest, YuvFrame, psnr_db};
use protocol::Size;

/// The squared errors of luma, summed over a clip.
#[derive(Clone, Copy, Default)]
pub(super) struct LumaError {
    squares: u64,
    pixels: u64,
}

impl LumaError {
    pub(super) fn add(&mut self, source: &YuvFrame, decoded: &YuvFrame) {
        let pixels = source.size().pixels();
        self.squares += (source.mean_squared_error(decoded) * f64::from(pixels)).round() as u64;
        self.pixels += u64::from(pixels);
    }

    /// Counts only the pixels that a [`mask`] marks.
    pub(super) fn add_within(&mut self, source: &YuvFrame, decoded: &YuvFrame, mask: &[bool]) {
        let rows = source.luma_rows().zip(decoded.luma_rows());
        for ((one, other), marks) in rows.zip(mask.chunks(source.size().width as usize)) {
            for ((a, b), _) in one.iter().zip(other).zip(marks).filter(|(_, mark)| **mark) {
                self.squares += u64::from(a.abs_diff(*b)).pow(2);
                self.pixels += 1;
            }
        }
    }

    /// Of the mean error, so that one perfect frame cannot outweigh the rest; `None` of nothing.
    pub(super) fn psnr_db(self) -> Option<f64> {
        (self.pixels > 0).then(|| psnr_db(self.squares as f64 / self.pixels as f64))
    }
}

/// For each pixel, row by row, whether it is in a region that is favoured.
pub(super) fn mask(regions: &[RegionOfInterest], size: Size) -> Vec<bool> {
    let width = size.width as usize;
    let mut mask = vec![false; size.pixels() as usize];
    for region in regions.iter().filter(|region| region.importance > 0.0) {
        let right = (region.max[0] as usize).min(width);
        let left = (region.min[0] as usize).min(right);
        let rows = mask.chunks_mut(width).take(region.max[1] as usize);
        rows.skip(region.min[1] as usize).for_each(|row| row[left..right].fill(true));
    }
    mask
}
