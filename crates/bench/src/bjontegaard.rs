//! Bjøntegaard's deltas: the mean distance between two curves of quality against bitrate.

/// How a curve is drawn through its points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    /// One cubic by least squares, as first proposed. It needs four points.
    Cubic,
    /// Cubic pieces that never overshoot their points. It needs three.
    Pchip,
}

/// A bitrate, and the PSNR that it gave in dB.
pub type RatePoint = (f64, f64);

/// How many more bits `test` needs than `anchor` for the same quality: negative is a saving.
///
/// `None` if the curves share no quality, or one has too few distinct points.
pub fn bd_rate_percent(anchor: &[RatePoint], test: &[RatePoint], fit: Fit) -> Option<f64> {
    let gap = mean_gap(anchor, test, fit, |(rate, psnr)| (psnr, rate.ln()))?;
    Some(gap.exp_m1() * 100.0)
}

/// How much better `test` looks than `anchor` at the same bitrate; `None` likewise.
pub fn bd_psnr_db(anchor: &[RatePoint], test: &[RatePoint], fit: Fit) -> Option<f64> {
    mean_gap(anchor, test, fit, |(rate, psnr)| (rate.ln(), psnr))
}

fn mean_gap(
    anchor: &[RatePoint],
    test: &[RatePoint],
    fit: Fit,
    axes: fn(RatePoint) -> (f64, f64),
) -> Option<f64> {
    let curve = |points: &[RatePoint]| Curve::new(points.iter().copied().map(axes).collect(), fit);
    let anchor = curve(anchor)?;
    let test = curve(test)?;
    let from = anchor.xs.first()?.max(*test.xs.first()?);
    let to = anchor.xs.last()?.min(*test.xs.last()?);
    (from < to).then(|| (test.area(from, to) - anchor.area(from, to)) / (to - from))
}

struct Curve {
    /// Rising.
    xs: Vec<f64>,
    ys: Vec<f64>,
    fit: Fit,
}

impl Curve {
    fn new(mut points: Vec<(f64, f64)>, fit: Fit) -> Option<Self> {
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (xs, ys): (Vec<f64>, Vec<f64>) = points.into_iter().unzip();
        let least = if fit == Fit::Cubic { 4 } else { 3 };
        let is_usable = xs.len() >= least
            && xs.iter().chain(&ys).all(|value| value.is_finite())
            && xs.windows(2).all(|pair| pair[0] < pair[1]);
        is_usable.then_some(Self { xs, ys, fit })
    }

    /// Simpson's rule is exact for each cubic piece.
    fn area(&self, from: f64, to: f64) -> f64 {
        let areas = self.xs.windows(2).enumerate().map(|(piece, ends)| {
            let left = ends[0].clamp(from, to);
            let right = ends[1].clamp(from, to);
            let at = |x: f64| match self.fit {
                Fit::Cubic => self.least_squares_at(x),
                Fit::Pchip => self.hermite_at(piece, x),
            };
            (right - left) * (at(left) + 4.0 * at(left.midpoint(right)) + at(right)) / 6.0
        });
        areas.sum()
    }

    /// Projects on polynomials that are orthogonal over the points, which loses less precision than
    /// solving for the powers of x. Each is kept as its values at the points, and last at `x`.
    fn least_squares_at(&self, x: f64) -> f64 {
        let count = self.xs.len();
        let dot =
            |a: &[f64], b: &[f64]| a.iter().zip(b).take(count).map(|(a, b)| a * b).sum::<f64>();
        let mut basis = vec![vec![1.0_f64; count + 1]];
        while basis.len() < 4 {
            let inputs = self.xs.iter().copied().chain([x]);
            let mut next: Vec<f64> =
                inputs.zip(&basis[basis.len() - 1]).map(|(input, value)| input * value).collect();
            for earlier in &basis {
                let share = dot(&next, earlier) / dot(earlier, earlier);
                next.iter_mut().zip(earlier).for_each(|(value, other)| *value -= share * other);
            }
            basis.push(next);
        }
        basis.iter().map(|each| dot(&self.ys, each) / dot(each, each) * each[count]).sum()
    }

    fn hermite_at(&self, piece: usize, x: f64) -> f64 {
        let (width, secant) = self.piece(piece);
        let first = self.slope(piece);
        let last = self.slope(piece + 1);
        let t = (x - self.xs[piece]) / width;
        let square = 3.0 * secant - 2.0 * first - last;
        let cube = first + last - 2.0 * secant;
        self.ys[piece] + width * t * (first + t * (square + t * cube))
    }

    /// Its width, and the slope of the straight line across it.
    fn piece(&self, piece: usize) -> (f64, f64) {
        let width = self.xs[piece + 1] - self.xs[piece];
        (width, (self.ys[piece + 1] - self.ys[piece]) / width)
    }

    fn slope(&self, point: usize) -> f64 {
        if point == 0 {
            return end_slope(self.piece(0), self.piece(1));
        }
        if point == self.xs.len() - 1 {
            return end_slope(self.piece(point - 1), self.piece(point - 2));
        }
        let (left, before) = self.piece(point - 1);
        let (right, after) = self.piece(point);
        if before * after <= 0.0 {
            return 0.0;
        }
        3.0 * (left + right) / ((left + 2.0 * right) / before + (2.0 * left + right) / after)
    }
}

/// That of the parabola through the outer three points, cut back to where it would not overshoot.
fn end_slope((width, secant): (f64, f64), (inner_width, inner_secant): (f64, f64)) -> f64 {
    let slope =
        ((2.0 * width + inner_width) * secant - width * inner_secant) / (width + inner_width);
    if slope * secant <= 0.0 {
        0.0
    } else if slope.abs() > 3.0 * secant.abs() {
        3.0 * secant
    } else {
        slope
    }
}
