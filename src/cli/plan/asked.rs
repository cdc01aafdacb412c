//! Finds the model and the workload that `plan` was asked for, whatever their case, punctuation or alias.

use anyhow::Result;
use serde::Deserialize;

use super::Plan;
use crate::catalog::{checkpoint, model_key};
use crate::cli::arguments::Common;
use crate::derive::Workspace;
use crate::error::{suggestion, usage};
use crate::normalize;
use crate::text::{slug, sql_literal, words};

#[derive(Deserialize)]
struct Offered {
    model: String,
    base_model: String,
    workload: Option<String>,
    rounded: Option<String>,
}

pub struct Asked {
    /// On `current_points`.
    pub predicate: String,
    /// The lengths that were asked for, if a longer workload stands in for them.
    pub unmeasured: Option<(f64, f64)>,
    pub remarks: Vec<String>,
}

pub async fn find(plan: &Plan, workspace: &mut Workspace, common: &Common) -> Result<Asked> {
    let mut found = Asked { predicate: String::new(), unmeasured: None, remarks: Vec::new() };
    let offered: Vec<Offered> = workspace.rows("offered").await?.parse()?;
    let asked = model(plan, &offered, common)?;
    let is_asked = |offer: &&Offered| {
        if plan.any_checkpoint { offer.base_model == asked.base_model } else { offer.model == asked.model }
    };
    let name = if plan.any_checkpoint { &asked.base_model } else { &asked.model };
    let workload = workload(&plan.workload, name, &offered.iter().filter(is_asked).collect::<Vec<_>>(), &mut found)?;

    // Another checkpoint may well be the cheapest.
    let others = || offered.iter().filter(|offer| !is_asked(offer) && offer.workload.as_deref() == Some(workload));
    let stems = [words(name), words(plan.model.rsplit('/').next().unwrap_or_default())];
    let (checkpoints, rest): (Vec<&Offered>, Vec<&Offered>) =
        others().partition(|offer| offer.base_model == asked.base_model);
    let kin = rest.into_iter().filter(|offer| stems.iter().any(|stem| words(&offer.model).starts_with(stem))).collect();
    for (models, what, remedy) in [
        (checkpoints, "checkpoints", "--any-checkpoint ranks them together"),
        (kin, "models", "If they are the same, make them aliases in a catalog file"),
    ] {
        let mut models: Vec<&str> = models.iter().map(|offer| offer.model.as_str()).collect();
        models.dedup();
        if !models.is_empty() {
            found.remarks.push(format!("not ranked, since they are other {what}: {}. {remedy}.", models.join(", ")));
        }
    }
    let column = if plan.any_checkpoint { "coalesce(base_model, model)" } else { "model" };
    Ok(Asked {
        predicate: format!("{column} = {} and workload = {}", sql_literal(name), sql_literal(workload)),
        ..found
    })
}

fn model<'a>(plan: &Plan, offered: &'a [Offered], common: &Common) -> Result<&'a Offered> {
    let names = common.pipeline()?.catalog()?.names();
    let unqualified = plan.model.rsplit('/').next().unwrap_or_default();
    let spellings = [&*plan.model, names.model(&plan.model), names.model(unqualified)];
    let key = |name: &str| model_key(checkpoint::without_publisher(name));
    let by_base = pick(&[names.model(&checkpoint::base(unqualified))], offered, |offer| &offer.base_model, key);
    match (pick(&spellings, offered, |offer| &offer.model, key), by_base) {
        (Some(offer), _) => Ok(offer),
        (None, Some(offer)) if plan.any_checkpoint => Ok(offer),
        (None, Some(Offered { model, .. })) => Err(usage!(
            "the lake has no model `{}`, but checkpoints of it, such as {model}. Name one, or add --any-checkpoint.",
            plan.model
        )),
        (None, None) => {
            let mut models: Vec<&str> = offered.iter().map(|offer| offer.model.as_str()).collect();
            models.dedup();
            Err(usage!("the lake has no model `{}`. {}", plan.model, suggestion(&plan.model, models.into_iter())))
        }
    }
}

fn workload<'a>(asked: &str, model: &str, offered: &[&'a Offered], found: &mut Asked) -> Result<&'a str> {
    let lengths = normalize::lengths(asked).map(|(isl, osl)| format!("{isl}/{osl}")).unwrap_or_default();
    let named = |is_wanted: &dyn Fn(&Offered) -> bool| {
        let mut names: Vec<&str> =
            offered.iter().filter(|offer| is_wanted(offer)).filter_map(|offer| offer.workload.as_deref()).collect();
        names.sort_unstable();
        names.dedup();
        names
    };
    let (all, near) = (named(&|_| true), named(&|offer| offer.rounded.as_ref() == Some(&lengths)));
    match (pick(&[asked, &lengths], &all, |name| name, slug), &near[..]) {
        (Some(name), _) => Ok(name),
        (None, [name]) => {
            found.remarks.push(format!("planning for {name}, whose lengths round to {lengths}."));
            Ok(name)
        }
        (None, [_, ..]) => {
            Err(usage!("{model} has several workloads that round to {lengths}: {}. Name one.", near.join(", ")))
        }
        (None, []) if all.is_empty() => {
            Err(usage!("no point of {model} has a workload. Give them one with `inferlake run --set workload=NAME`."))
        }
        (None, []) => {
            let covers = covers(asked, &all);
            let (name, longer) = covers.split_first().ok_or_else(|| {
                usage!("{model} has no workload `{asked}`, nor a longer one. It has: {}.", all.join(", "))
            })?;
            found.unmeasured = normalize::lengths(asked);
            found.remarks.push(format!(
                "{lengths} was not measured, so this plans by requests/s on {name}, which errs on the safe side. \
                 The figures per token, per GPU and per megawatt are those of {name}."
            ));
            let beyond = self::covers(name, longer);
            for other in longer.iter().filter(|other| !beyond.contains(other)) {
                found.remarks.push(format!("{other} covers it too, and may need fewer GPUs."));
            }
            Ok(name)
        }
    }
}

/// The workloads that are at least as long on both sides, the shortest first.
fn covers<'a>(asked: &str, measured: &[&'a str]) -> Vec<&'a str> {
    let Some((input, output)) = normalize::lengths(asked) else { return Vec::new() };
    let known = measured.iter().filter_map(|name| Some((*name, normalize::lengths(name)?)));
    let mut longer: Vec<_> = known.filter(|(_, (isl, osl))| *isl >= input && *osl >= output).collect();
    longer.sort_by(|(_, a), (_, b)| (a.0 + a.1).total_cmp(&(b.0 + b.1)));
    longer.into_iter().map(|(name, _)| name).collect()
}

/// The first that has one of the spellings exactly, else by `key`.
fn pick<'a, T>(
    spellings: &[&str],
    known: &'a [T],
    name: impl Fn(&T) -> &str,
    key: impl Fn(&str) -> String,
) -> Option<&'a T> {
    let exact = spellings.iter().find_map(|spelling| known.iter().find(|item| name(item) == *spelling));
    exact.or_else(|| known.iter().find(|item| spellings.iter().any(|spelling| key(name(item)) == key(spelling))))
}
