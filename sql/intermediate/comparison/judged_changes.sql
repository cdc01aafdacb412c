-- One row per candidate point and metric: its change from the baseline, with Welch's 95% interval on the logs of the rounds.
-- scope: month, workload, question
-- kept: view
-- linear: a change has one candidate.
{% from "verdict.jinja" import verdict %}
with errors as (
    select *, baseline_variance / baseline_n as b, candidate_variance / candidate_n as c from differences
),

margins as (
    select
        *,
        case
            when is_withheld then null
            when b + c < 1e-24 then 0
            else sqrt(b + c) * t_quantile(0.975, power(b + c, 2) / (b * b / (baseline_n - 1) + c * c / (candidate_n - 1)))
        end as margin
    from errors
),

intervals as (
    select
        *,
        case when not is_withheld then change end as change_pct,
        (exp(shift - margin) - 1) * 100 as ci_low_pct,
        (exp(case when shift + margin > 100 then 100 else shift + margin end) - 1) * 100 as ci_high_pct
    from margins
)

select
    {{ (lineage + dimensions) | each }},
    series_id, intervals.point_id, baseline_point_id, metric, baseline, candidate, baseline_value, candidate_value,
    change_pct, ci_low_pct, ci_high_pct, nullif(differs_in, '') as differs_in,
    intervals.caveats,
    case cause
        when 'blocked' then 'a caveat blocks the candidate'
        when 'blocked_baseline' then 'a caveat blocks the baseline'
        when 'failures' then 'requests failed'
        when 'lengths' then 'the real lengths differ by over {{ "%g" | format(limits.pair_length_pct) }}%'
    end as reason,
    case when is_withheld then 'withheld' else {{ verdict(threshold, lower_is_better) }} end as verdict
from intervals
left join (select * from sides where not is_baseline) as candidates on candidates.point_id = intervals.point_id
