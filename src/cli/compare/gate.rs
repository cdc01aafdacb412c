//! Whether a candidate may pass.

use anyhow::Result;
use serde::Deserialize;

use crate::cli::Verdict;
use crate::derive::Workspace;
use crate::text::counted;

#[derive(Default)]
pub struct Gate {
    pub tests: usize,
    pub regressions: Vec<String>,
    /// Those of the regressions in which requests failed, or a caveat blocks the point.
    pub failures: Vec<String>,
    /// What the baseline has and the candidate lacks, if that fails it.
    pub missing: Vec<String>,
}

#[derive(Deserialize)]
struct Test {
    metric: String,
    change_pct: Option<f64>,
    basis: String,
    has_regressed: bool,
    point: String,
}

impl Gate {
    pub async fn of(workspace: &mut Workspace, threshold: f64, remarks: &mut Vec<String>) -> Result<Self> {
        let tests: Vec<Test> = workspace.rows("gate").await?.parse()?;
        let uses = |basis: &str| tests.iter().any(|test| test.basis == basis);
        if uses("earlier days") {
            remarks.push("With one round a side, the noise is taken from the deployment's earlier days.".to_owned());
        }
        if uses("threshold") {
            remarks.push(format!("With one round a side and too few earlier days, the {threshold}% threshold alone decides. Run three rounds to allow for noise."));
        }
        let line = |Test { metric, change_pct, basis, point, .. }: &Test| match (change_pct, basis.as_str()) {
            (Some(change), _) => format!("{point}: {metric} {change:+.1}%"),
            (_, "blocked") => format!("{point}: a caveat blocks it"),
            (_, "lengths") => format!("{point}: its real lengths are not the baseline's"),
            (_, "no_figures") => format!("{point}: it has none of the baseline's figures"),
            _ => format!("{point}: a larger share of requests failed"),
        };
        let regressed = || tests.iter().filter(|test| test.has_regressed);
        let failures = regressed().filter(|test| ["failures", "blocked"].contains(&&*test.basis)).map(line).collect();
        Ok(Self { tests: tests.len(), regressions: regressed().map(line).collect(), failures, missing: Vec::new() })
    }

    /// The causes, and then the result.
    pub fn outcome(&self) -> (Verdict, Vec<String>) {
        let Self { tests, regressions, missing, .. } = self;
        let mut lines: Vec<String> = regressions.iter().map(|line| format!("regression: {line}")).collect();
        lines.extend(missing.iter().map(|line| format!("missing: {line}")));
        let faults = [(regressions.len(), "regression", ""), (missing.len(), "baseline point", " without a candidate")];
        let faults =
            faults.iter().filter(|fault| fault.0 > 0).map(|(count, noun, rest)| counted(*count as u64, noun) + rest);
        let (verdict, result) = match faults.collect::<Vec<_>>().join(", and ") {
            faults if !faults.is_empty() => (Verdict::Alarm, format!("fails: {faults}")),
            _ if *tests == 0 => (Verdict::Alarm, "fails: nothing could be judged. The remarks say why".to_owned()),
            _ => (Verdict::Fine, format!("passes: no regression in {}", counted(*tests as u64, "test"))),
        };
        lines.push(format!("The gate {result}."));
        (verdict, lines)
    }
}
