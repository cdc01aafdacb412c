-- One row per metric: the geometric mean of its changes over the pairs, with Student's 95% interval on their logs.
-- The pairs stand in for rounds, so a lone pair keeps its own interval.
-- scope: question
{% from "verdict.jinja" import verdict %}
with pairs as (
    select
        metric, ci_low_pct, ci_high_pct, ln(1 + change_pct / 100) as shift,
        change_pct * case when metric in ({{ lower_is_better | each("'$'") }}) then -1 else 1 end as gain
    from compared
    where change_pct > -100
),

summed as (
    select
        metric, count(*) as pairs, avg(shift) as shift,
        t_quantile(0.975, count(*) - 1) * stddev_samp(shift) / sqrt(count(*)) as margin,
        min(ci_low_pct) as lone_low, min(ci_high_pct) as lone_high,
        count(*) filter (where gain > 0) as wins,
        count(*) filter (where gain < 0) as losses
    from pairs
    group by metric
),

intervals as (
    select
        metric, pairs, wins, losses,
        (exp(shift) - 1) * 100 as change_pct,
        case when pairs = 1 then lone_low else (exp(shift - margin) - 1) * 100 end as ci_low_pct,
        case when pairs = 1 then lone_high else (exp(least(shift + margin, 100)) - 1) * 100 end as ci_high_pct
    from summed
)

select metric, pairs, change_pct, ci_low_pct, ci_high_pct, {{ verdict(threshold, lower_is_better) }} as verdict, wins, losses
from intervals
order by metric
