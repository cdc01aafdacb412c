-- One row per deployment, load, metric and day of the wanted months from which its level is another.
-- scope: neighbours
-- needs: enough_days
-- linear: the window splits three months of a deployment at a time.
with searched as (
    select
        rung, date,
        lasting_steps(rung, day, {{ watched | each }}) over () as steps
    from (
        select
            hash_key(deployment_id, concurrency, request_rate) as rung, date, {{ watched | each }},
            case when not blocked then cast(date as int) end as day
        from points
    )
),

listed as (
    select rung, date, unnest(steps) as step from searched where steps is not null
)

select
    rung, date,
    cast(cast(step['day_before'] as int) as date) as date_before,
    [{{ watched | each("'$'") }}][step['place']] as metric,
    step['level_before'] as baseline_value,
    step['level'] as value
from listed
where to_char(date, '%Y-%m') in (select month from wanted_months) and abs(step['level'] / step['level_before'] - 1) * 100 >= {{ threshold }}
