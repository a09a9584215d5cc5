//! Weighted, non-negative ridge regression in a few terms.

use std::array;

/// The normal equations of the observations so far.
pub(super) struct Regression<const TERMS: usize> {
    products: [[f64; TERMS]; TERMS],
    targets: [f64; TERMS],
}

impl<const TERMS: usize> Regression<TERMS> {
    /// Each penalty draws its coefficient towards 0. All are above 0, so that there is one solution
    /// however few or alike the observations are.
    pub(super) fn new(penalties: [f64; TERMS]) -> Self {
        let products = array::from_fn(|row| {
            array::from_fn(|column| if row == column { penalties[row] } else { 0.0 })
        });
        Self { products, targets: [0.0; TERMS] }
    }

    pub(super) fn add(&mut self, terms: &[f64; TERMS], value: f64, weight: f64) {
        for ((row, target), term) in self.products.iter_mut().zip(&mut self.targets).zip(terms) {
            *target += weight * term * value;
            for (product, other) in row.iter_mut().zip(terms) {
                *product += weight * term * other;
            }
        }
    }

    /// Drops the term that comes out most negative, until none does.
    pub(super) fn fit(mut self) -> [f64; TERMS] {
        loop {
            let coefficients = self.solve();
            let negative = (0..TERMS).filter(|term| coefficients[*term] < 0.0);
            match negative.min_by(|one, other| coefficients[*one].total_cmp(&coefficients[*other]))
            {
                Some(term) => self.drop_term(term),
                None => return coefficients,
            }
        }
    }

    fn drop_term(&mut self, term: usize) {
        self.products.iter_mut().for_each(|row| row[term] = 0.0);
        self.products[term] = array::from_fn(|column| if column == term { 1.0 } else { 0.0 });
        self.targets[term] = 0.0;
    }

    /// Gauss-Jordan elimination, which needs no pivoting on a positive definite matrix.
    fn solve(&self) -> [f64; TERMS] {
        let mut rows = self.products;
        let mut targets = self.targets;
        for pivot in 0..TERMS {
            let pivot_row = rows[pivot];
            for row in (0..TERMS).filter(|row| *row != pivot) {
                let factor = rows[row][pivot] / pivot_row[pivot];
                rows[row].iter_mut().zip(pivot_row).for_each(|(cell, by)| *cell -= factor * by);
                targets[row] -= factor * targets[pivot];
            }
        }
        array::from_fn(|term| targets[term] / rows[term][term])
    }
}
