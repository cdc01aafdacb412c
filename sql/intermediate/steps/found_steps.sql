-- One row per deployment, load, metric and day of the wanted months from which its level is another.
-- scope: neighbours
-- needs: enough_days
-- linear: the search splits three months of a deployment at a time.
with searched as (
    select lasting_steps(
        hash_key(deployment_id, concurrency, request_rate), case when not blocked then cast(date as int) end, {{ watched | each }}
    ) as steps
    from points
),

listed as (
    select
        step['history'] as rung,
        cast(cast(step['day'] as int) as date) as date,
        cast(cast(step['day_before'] as int) as date) as date_before,
        [{{ watched | each("'$'") }}][step['place']] as metric,
        step['level_before'] as baseline_value,
        step['level'] as value
    from (select unnest(steps) as step from searched)
)

select *
from listed
where to_char(date, '%Y-%m') in (select month from wanted_months) and abs(value / baseline_value - 1) * 100 >= {{ threshold }}
