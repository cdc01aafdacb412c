-- One row per deployment, load and day on either side of a step: its last point of that day.
-- scope: neighbours
-- needs: found_steps
-- linear: a point is found by its key, and the window sorts a day's.
with wanted as (
    select hash_key(rung, date) as day from found_steps union select hash_key(rung, date_before) from found_steps
)

select
    day, point_id, series_id, deployment_id, {{ (lineage + dimensions) | each }},
    nullif(concat_ws(' ', framework_version, values_of(labels, {{ version_labels | each("'$'") }})), '') as version
from wanted
join points on hash_key(hash_key(deployment_id, concurrency, request_rate), date) = day
where month in (select month from step_months) and not blocked
qualify row_number() over (partition by day order by measured_at desc nulls last, point_id) = 1
