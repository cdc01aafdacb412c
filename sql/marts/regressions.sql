-- One row per current point and metric: its value against the earlier days of `noise`.
-- The interval is Student's 95% prediction interval on the logs.
-- scope: deployment
-- runs: alongside
-- needs: recent_days
-- linear: a point is found by its id, and a quantile by its count of days.
{% from "verdict.jinja" import verdict %}
with figures as (
    select
        point_id,
        requests_failed > 0 or blocked
            or {{ ["isl", "osl"] | each("abs($_mean - usual_$) > usual_$ * " ~ limits.pair_length_pct ~ " / 100", " or ") }} as is_withheld,
        unnest([{{ watched | each("'$'") }}]) as metric, unnest([{{ watched | each }}]) as value, unnest([{{ watched | each("n_$") }}]) as days,
        unnest([{{ watched | each("mean_$") }}]) as mean, unnest([{{ watched | each("deviation_$") }}]) as deviation
    from noise
    join current_points on hash_key(point_id) = key
),

-- Few distinct counts of days occur, and a quantile is slow to compute.
quantiles as (
    select days, t_quantile(0.975, days - 1) * sqrt(1 + 1.0 / days) as widening from (select distinct days from figures where days >= 3)
),

intervals as (
    select
        figures.*,
        exp(mean) as baseline_value,
        100 * deviation as noise_pct,
        (value / exp(mean) - 1) * 100 as change_pct,
        (value / exp(mean + widening * deviation) - 1) * 100 as ci_low_pct,
        (value / exp(mean - widening * deviation) - 1) * 100 as ci_high_pct
    from figures
    left join quantiles on quantiles.days = figures.days
    where value > 0 and figures.days > 0
)

select
    {{ (lineage + dimensions) | each }}, series_id, deployment_id, intervals.point_id, metric, value, baseline_value,
    days, noise_pct, change_pct, ci_low_pct, ci_high_pct,
    case when is_withheld then 'withheld' else {{ verdict(threshold, lower_is_better) }} end as verdict
from intervals
left join current_points on current_points.point_id = intervals.point_id
