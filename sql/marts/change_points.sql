-- One row per lasting step in a metric of a deployment at one load, with the versions on both sides of it.
-- scope: neighbours
-- needs: found_steps
-- linear: a step finds one point on each of two days.
with wanted as (
    select hash_key(rung, date) as day from found_steps union select hash_key(rung, date_before) from found_steps
),

of_days as (
    select
        day, point_id, series_id, deployment_id, {{ (lineage + dimensions) | each }},
        nullif(concat_ws(' ', framework_version, values_of(labels, {{ version_labels | each("'$'") }})), '') as version
    from wanted
    join points on hash_key(hash_key(deployment_id, concurrency, request_rate), date) = day
    where not blocked
    qualify row_number() over (partition by day order by measured_at desc nulls last, point_id) = 1
)

select
    later.*, metric, date_before, baseline_value, value,
    (value / baseline_value - 1) * 100 as change_pct,
    case when (value < baseline_value) = (metric in ({{ lower_is_better | each("'$'") }})) then 'better' else 'worse' end as verdict,
    earlier.version as version_before,
    later.version as version_after
from found_steps
join of_days as later on later.day = hash_key(rung, found_steps.date)
join of_days as earlier on earlier.day = hash_key(rung, date_before)
