-- One row per lasting step in a metric of a deployment at one load, with the versions on both sides of it.
-- scope: neighbours
-- needs: found_steps
-- linear: a step finds one point on each of two days.
select
    later.*, metric, date_before, baseline_value, value,
    (value / baseline_value - 1) * 100 as change_pct,
    case when (value < baseline_value) = (metric in ({{ lower_is_better | each("'$'") }})) then 'better' else 'worse' end as verdict,
    earlier.version as version_before,
    later.version as version_after
from found_steps
join step_days as later on later.day = hash_key(rung, found_steps.date)
join step_days as earlier on earlier.day = hash_key(rung, date_before)
