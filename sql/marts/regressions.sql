-- One row per current point and metric: its value against the same deployment and load on the
-- earlier days of `recent_days`, from its last step on. The interval is Student's 95% prediction interval on the logs.
-- scope: deployment
-- runs: alongside
-- needs: recent_days
-- linear: a current point meets at most twenty days.
{% from "verdict.jinja" import verdict %}
with wanted as (
    select hash_key(point_id) as key, hash_key(current_points.deployment_id, concurrency, request_rate, earlier_day) as rung
    from current_points
    join recent_days on recent_days.deployment_id = current_points.deployment_id and current_day = date
    left join last_steps on last_steps.rung = hash_key(current_points.deployment_id, concurrency, request_rate)
    where last_steps.since is null or earlier_day >= last_steps.since or date <= last_steps.since
),

-- A day counts once, however many points it has.
earlier as (
    select key, {{ watched | each("avg(ln(nullif($, 0))) as log_$") }}, avg(isl_mean) as isl_mean, avg(osl_mean) as osl_mean
    from wanted
    join points on hash_key(deployment_id, concurrency, request_rate, date) = rung
    where month in (select month from regression_months) and coalesce(rounds_used, 1) > 0 and not blocked
    group by key, date
),

noise as (
    select key, {{ watched | each("count(log_$) as n_$, avg(log_$) as mean_$, stddev_samp(log_$) as deviation_$") }},
        median(isl_mean) as usual_isl, median(osl_mean) as usual_osl
    from earlier
    group by key
),

figures as (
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
