-- One row per comparison and metric: what questions/overall.sql says of all its pairs, with their rounds and failures.
-- linear: a point is found by its id, and the window sorts the pairs once.
{% from "verdict.jinja" import verdict %}
with pairs as (
    select
        comparisons.model, baseline, candidate, metric, change_pct, ci_low_pct, ci_high_pct,
        case when change_pct > -100 then ln(1 + change_pct / 100) end as shift,
        least(earlier.rounds_used, later.rounds_used) as fewest_rounds,
        greatest(earlier.rounds_used, later.rounds_used) as most_rounds,
        -- Several candidates can share a baseline, whose failures count once.
        case when row_number() over (partition by baseline_point_id, candidate, metric order by comparisons.point_id) = 1
            then earlier.requests_failed
        end as baseline_failed,
        later.requests_failed as candidate_failed
    from comparisons
    left join points as earlier on baseline_point_id = earlier.point_id
    left join points as later on comparisons.point_id = later.point_id
),

summed as (
    select
        model, baseline, candidate, metric, count(shift) as pairs, count(*) - count(change_pct) as withheld,
        avg(shift) as shift,
        t_quantile(0.975, count(shift) - 1) * stddev_samp(shift) / sqrt(count(shift)) as margin,
        min(ci_low_pct) filter (where shift is not null) as lone_low,
        min(ci_high_pct) filter (where shift is not null) as lone_high,
        min(fewest_rounds) as fewest_rounds, max(most_rounds) as most_rounds,
        sum(baseline_failed) as baseline_failed, sum(candidate_failed) as candidate_failed
    from pairs
    group by model, baseline, candidate, metric
),

intervals as (
    select
        *,
        (exp(shift) - 1) * 100 as change_pct,
        case when pairs = 1 then lone_low else (exp(shift - margin) - 1) * 100 end as ci_low_pct,
        case when pairs = 1 then lone_high when pairs > 1 then (exp(least(shift + margin, 100)) - 1) * 100 end as ci_high_pct
    from summed
)

select
    model, baseline, candidate, metric, pairs, withheld, change_pct, ci_low_pct, ci_high_pct,
    case when pairs = 0 then 'withheld' else {{ verdict(threshold, lower_is_better) }} end as verdict,
    fewest_rounds, most_rounds, baseline_failed, candidate_failed,
    count(*) over () as available
from intervals
order by model, baseline, candidate, metric
limit {{ rows }} / 8
