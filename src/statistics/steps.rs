//! Finds where the level of a noisy sequence changes for good: binary segmentation proposes, and a t-test decides.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// Anything shorter is a blip.
pub const SHORTEST_LEVEL: usize = 3;
/// For each place and figure. Thirteen figures over sixty days then give about one flat history in a hundred a step.
const CHANCE: f64 = 2e-5;
/// In standard errors. It is below what any test at `CHANCE` asks for.
const WORTH_A_TEST: f64 = 3.5;
/// In standard deviations.
const FAR: f64 = 4.0;
/// In logs. Figures that repeat exactly were rounded.
const LEAST_NOISE: f64 = 1e-3;

#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// The place of the first value at the new level.
    pub at: usize,
    pub before: f64,
    pub after: f64,
}

pub fn steps(values: &[f64]) -> Vec<Step> {
    if values.len() < 2 * SHORTEST_LEVEL {
        return Vec::new();
    }
    // Neighbours differ by the noise alone, but for a few. Their mean distance is 2 / √π standard deviations.
    let distance = values.windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum::<f64>() / (values.len() - 1) as f64;
    let noise = (distance / std::f64::consts::FRAC_2_SQRT_PI).max(LEAST_NOISE);
    let mut levels = [&[0.0], values].concat();
    for (at, _) in (0..).zip(values.windows(2)).filter(|(_, pair)| (pair[1] - pair[0]).abs() > FAR * noise) {
        (at..at + 2).for_each(|at| levels[1 + at] = without_blip(values, at, noise));
    }
    let sums = Sums::of(levels, values[0]);
    if sums.is_level(noise) {
        return Vec::new();
    }
    let mut bounds = vec![0];
    sums.propose(0, values.len(), noise, &mut bounds);
    while let Some(weakest) = sums.settle(&mut bounds) {
        bounds.remove(weakest);
    }
    let level = |start, end| values[0] + sums.mean(start, end);
    bounds.windows(3).map(|b| Step { at: b[1], before: level(b[0], b[1]), after: level(b[1], b[2]) }).collect()
}

/// The median of the five values around, in place of one that is far from it.
fn without_blip(values: &[f64], at: usize, noise: f64) -> f64 {
    let (start, mut around) = (at.saturating_sub(2).min(values.len() - 5), [0.0; 5]);
    around.copy_from_slice(&values[start..start + 5]);
    around.sort_by(f64::total_cmp);
    if (around[2] - values[at]).abs() > FAR * noise { around[2] } else { values[at] }
}

/// The sum of the values before each place, and of all their squares.
struct Sums {
    before: Vec<f64>,
    squares: f64,
}

impl Sums {
    /// `values` start with a 0, and are counted from `base`.
    fn of(mut values: Vec<f64>, base: f64) -> Self {
        let (mut sum, mut squares) = (0.0, 0.0);
        for value in &mut values[1..] {
            let own = *value - base;
            (sum, squares) = (sum + own, squares + own * own);
            *value = sum;
        }
        Self { before: values, squares }
    }

    fn mean(&self, start: usize, end: usize) -> f64 {
        (self.before[end] - self.before[start]) / (end - start) as f64
    }

    /// How much of the squared error a step at `at` explains.
    fn gain(&self, start: usize, at: usize, end: usize) -> f64 {
        let (left, all) = ((at - start) as f64, (end - start) as f64);
        let excess = (self.before[at] - self.before[start]) * all - (self.before[end] - self.before[start]) * left;
        excess * excess / (left * (all - left) * all)
    }

    /// Most histories are level, and this tells it without a division.
    fn is_level(&self, noise: f64) -> bool {
        let (all, sum) = ((self.before.len() - 1) as f64, self.before[self.before.len() - 1]);
        let most = (WORTH_A_TEST * noise).powi(2) * all;
        let places = &self.before[SHORTEST_LEVEL..self.before.len() - SHORTEST_LEVEL];
        places.iter().zip(SHORTEST_LEVEL as i32..).fold(true, |is_level, (before, left)| {
            let left = f64::from(left);
            is_level & ((before * all - sum * left).powi(2) < most * left * (all - left))
        })
    }

    fn best_split(&self, start: usize, end: usize) -> Option<(usize, f64)> {
        let places = start + SHORTEST_LEVEL..(end + 1).saturating_sub(SHORTEST_LEVEL);
        places.map(|at| (at, self.gain(start, at, end))).reduce(|best, next| if next.1 > best.1 { next } else { best })
    }

    /// Adds the end of each stretch that looks level.
    fn propose(&self, start: usize, end: usize, noise: f64, bounds: &mut Vec<usize>) {
        match self.best_split(start, end).filter(|(_, gain)| *gain > (WORTH_A_TEST * noise).powi(2)) {
            Some((at, _)) => {
                self.propose(start, at, noise, bounds);
                self.propose(at, end, noise, bounds);
            }
            None => bounds.push(end),
        }
    }

    /// Moves each inner bound to the best place between its neighbours. Returns the weakest, if it could be chance.
    fn settle(&self, bounds: &mut [usize]) -> Option<usize> {
        let inner = 1..bounds.len() - 1;
        for at in inner.clone() {
            bounds[at] = self.best_split(bounds[at - 1], bounds[at + 1])?.0;
        }
        let gains = inner.map(|at| (at, self.gain(bounds[at - 1], bounds[at], bounds[at + 1])));
        let (weakest, gain) = gains.min_by(|a, b| a.1.total_cmp(&b.1))?;
        let explained: f64 = bounds.windows(2).map(|b| (b[1] - b[0]) as f64 * self.mean(b[0], b[1]).powi(2)).sum();
        let degrees = (self.before.len() - bounds.len()) as f64;
        let variance = ((self.squares - explained) / degrees).max(LEAST_NOISE.powi(2));
        let chance = 2.0 * StudentsT::new(0.0, 1.0, degrees).ok()?.sf((gain / variance).sqrt());
        (chance > CHANCE).then_some(weakest)
    }
}

#[cfg(test)]
mod tests {
    use super::steps;

    fn places(levels: &[(usize, f64)]) -> Vec<usize> {
        let flat = levels.iter().flat_map(|&(days, level)| std::iter::repeat_n(level, days));
        let values: Vec<f64> = flat.zip([0.01, -0.01, 0.0, 0.005].iter().cycle()).map(|(a, b)| a + b).collect();
        steps(&values).iter().map(|step| step.at).collect()
    }

    #[test]
    fn a_level_counts_from_its_third_day() {
        assert_eq!(places(&[(20, 0.0), (3, -0.2)]), [20]);
        assert!(places(&[(20, 0.0), (2, -0.2)]).is_empty());
        assert!(places(&[(20, 0.0), (2, -0.2), (20, 0.0)]).is_empty());
    }

    #[test]
    fn a_blip_or_another_step_hides_no_step() {
        assert_eq!(places(&[(10, 0.0), (1, -0.7), (9, 0.0), (20, 0.1)]), [20]);
        assert_eq!(places(&[(10, 0.0), (10, 0.4), (10, 0.3), (10, 0.0)]), [10, 20, 30]);
    }
}
