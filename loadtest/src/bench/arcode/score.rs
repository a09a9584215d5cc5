//! How far decoded pictures are from their sources.

use render_node::{Region, Size, YuvFrame};

/// What a picture without any error is taken to have, which keeps its PSNR finite.
const LEAST_ERROR: f64 = 1e-4;

/// The squared errors of luma, summed over a clip.
#[derive(Clone, Copy, Default)]
pub(super) struct Score {
    squares: u64,
    pixels: u64,
}

impl Score {
    pub(super) fn add(&mut self, source: &YuvFrame, decoded: &YuvFrame) {
        let width = source.size().width as usize;
        for (one, other) in source.luma_rows().zip(decoded.luma_rows()) {
            // The widest row's sum fits 32 bits, in which the compiler adds many at once.
            let squares: u32 = one[..width].iter().zip(other).map(|(a, b)| square(*a, *b)).sum();
            self.squares += u64::from(squares);
            self.pixels += width as u64;
        }
    }

    /// Counts only the pixels that a [`mask`] marks.
    pub(super) fn add_within(&mut self, source: &YuvFrame, decoded: &YuvFrame, mask: &[bool]) {
        let rows = source.luma_rows().zip(decoded.luma_rows());
        for ((one, other), marks) in rows.zip(mask.chunks(source.size().width as usize)) {
            for ((a, b), _) in one.iter().zip(other).zip(marks).filter(|(_, mark)| **mark) {
                self.squares += u64::from(square(*a, *b));
                self.pixels += 1;
            }
        }
    }

    /// Of the mean error, so that one perfect frame cannot outweigh the rest; `None` of nothing.
    pub(super) fn psnr_db(self) -> Option<f64> {
        let error = (self.squares as f64 / self.pixels as f64).max(LEAST_ERROR);
        (self.pixels > 0).then_some(10.0 * (255.0 * 255.0 / error).log10())
    }
}

fn square(one: u8, other: u8) -> u32 {
    u32::from(one.abs_diff(other)).pow(2)
}

/// For each pixel, row by row, whether it is in a region that is favoured.
pub(super) fn mask(regions: &[Region], size: Size) -> Vec<bool> {
    let (width, mut mask) = (size.width as usize, vec![false; size.pixels() as usize]);
    for region in regions.iter().filter(|region| region.importance > 0.0) {
        let right = (region.max[0] as usize).min(width);
        let left = (region.min[0] as usize).min(right);
        for row in mask.chunks_mut(width).take(region.max[1] as usize).skip(region.min[1] as usize)
        {
            row[left..right].fill(true);
        }
    }
    mask
}
