//! The matrices of affine transforms of any rank.

use crate::error::{Result, ensure};

/// A matrix with one row per input axis: the coefficients of the output indices, and then an offset.
pub type Rows = Vec<Vec<f64>>;

pub fn check_rows(rows: &Rows, input: &[usize], output: &[usize]) -> Result<()> {
    let fits = rows.len() == input.len() && rows.iter().all(|row| row.len() == output.len() + 1);
    ensure!(fits, "the matrix does not lead from {} axes to {}", output.len(), input.len());
    Ok(())
}

/// Whether the matrix is the identity along an axis, and does not mix that axis with the others.
pub fn is_identity(rows: &Rows, axis: usize, input: &[usize], output: &[usize]) -> bool {
    let unit = |index: usize| f64::from(u8::from(index == axis));
    input.len() == output.len()
        && input[axis] == output[axis]
        && rows[axis].iter().enumerate().all(|(column, &factor)| factor == unit(column))
        && rows.iter().enumerate().all(|(index, row)| row[axis] == unit(index))
}
