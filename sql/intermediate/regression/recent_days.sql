-- One row per deployment, day of its current points, and earlier day that they are compared with:
-- the last twenty on which the deployment was measured, within ninety.
-- scope: deployment
-- linear: a deployment's days are numbered, and each current one looks up twenty numbers.
with numbered as (
    select deployment_id, date, cast(row_number() over (partition by deployment_id order by date) as bigint) as number
    from (select distinct deployment_id, date from deployment_days where month in (select month from recent_months))
    where deployment_id in (select deployment_id from current_points)
),

wanted as (
    select deployment_id, date as current_day, unnest(range(greatest(number - 20, 1), number)) as number
    from numbered
    where hash_key(deployment_id, date) in (select hash_key(deployment_id, date) from current_points)
)

select deployment_id, current_day, date as earlier_day
from wanted
join numbered using (deployment_id, number)
where cast(current_day as int) - cast(date as int) <= 90
