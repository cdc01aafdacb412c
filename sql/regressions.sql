-- One row per current point and metric: its value against the same deployment and load on the
-- earlier days of `recent_days`. The interval is Student's 95% prediction interval on the logs.
{% from "macros.sql" import each, in_months, verdict %}
{{ needs("recent_days") }}
{% set watched = ["output_tps", "total_tps", "total_tps_per_gpu", "ttft_mean_ms", "ttft_p50_ms", "ttft_p95_ms", "ttft_p99_ms", "tpot_mean_ms", "tpot_p50_ms", "tpot_p95_ms", "tpot_p99_ms", "e2e_p50_ms", "e2e_p99_ms"] %}
with wanted as (
    select hash_key(point_id) as key, hash_key(current_points.deployment_id, concurrency, request_rate, earlier_day) as rung
    from current_points
    join recent_days on recent_days.deployment_id = current_points.deployment_id and current_day = date
),

-- A day counts once, however many points it has.
earlier as (
    select key{% for metric in watched %}, avg(ln(nullif({{ metric }}, 0))) as log_{{ metric }}{% endfor %}
    from wanted
    join points on hash_key(deployment_id, concurrency, request_rate, date) = rung
    where {{ in_months("regression_months") }} and coalesce(rounds_used, 1) > 0
    group by key, date
),

noise as (
    select
        key
        {% for metric in watched %}
        , count(log_{{ metric }}) as n_{{ metric }}
        , avg(log_{{ metric }}) as mean_{{ metric }}
        , stddev_samp(log_{{ metric }}) as deviation_{{ metric }}
        {% endfor %}
    from earlier
    group by key
),

figures as (
    select
        point_id,
        {{ each(watched, "'", "'") }} as metric, {{ each(watched) }} as value, {{ each(watched, "n_") }} as days,
        {{ each(watched, "mean_") }} as mean, {{ each(watched, "deviation_") }} as deviation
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
    {{ (lineage + dimensions) | join(", ") }}, series_id, deployment_id, intervals.point_id, metric, value, baseline_value,
    days, noise_pct, change_pct, ci_low_pct, ci_high_pct,
    {{ verdict("requests_failed > 0", threshold) }} as verdict
from intervals
join current_points on current_points.point_id = intervals.point_id
order by intervals.point_id, metric
