//! The one statistic that both a reader and the SQL need.

pub mod steps;

pub const SHARES: [f64; 5] = [0.5, 0.75, 0.9, 0.95, 0.99];

/// The value below which `share` (0 to 1) of `values` lie, interpolated linearly. Reorders `values`.
pub fn percentile(values: &mut [f64], share: f64) -> Option<f64> {
    Some(at(values, values.len().checked_sub(1)? as f64 * share.clamp(0.0, 1.0)))
}

/// The 50th, 75th, 90th, 95th and 99th percentile. Each is looked for only above the one before.
pub fn percentiles(values: &mut [f64]) -> [Option<f64>; 5] {
    let mut below = 0;
    SHARES.map(|share| {
        let position = values.len().checked_sub(1)? as f64 * share;
        let from = std::mem::replace(&mut below, position as usize);
        Some(at(&mut values[from..], position - from as f64))
    })
}

fn at(values: &mut [f64], position: f64) -> f64 {
    let (_, &mut lower, above) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    let upper = above.iter().copied().min_by(f64::total_cmp).unwrap_or(lower);
    lower + (upper - lower) * position.fract()
}
