-- One row per paired baseline point and metric: the noise of its deployment at that load, on its own day and the nineteen before,
-- but not before its last step.
-- scope: question
-- linear: a deployment's days are numbered, and each baseline looks up twenty numbers.
with baselines_paired as (
    select point_id as baseline_point_id, hash_key(deployment_id, concurrency, request_rate) as rung, date
    from sides
    where is_baseline and point_id in (select baseline_point_id from matches where not is_ambiguous)
),

paired as (
    select baseline_point_id, rung, baselines_paired.date, max(change_points.date) as since
    from baselines_paired
    left join change_points on hash_key(deployment_id, concurrency, request_rate) = rung and change_points.date <= baselines_paired.date
    group by baseline_point_id, rung, baselines_paired.date
),

-- The days are chosen on a few columns, since sorting the whole history with its figures is slow.
history as (
    select
        point_id, hash_key(deployment_id, concurrency, request_rate) as rung, date,
        candidates.id is null and not coalesce(blocked, false) as is_usable
    from points
    left join (select point_id as id from sides where not is_baseline) as candidates on id = point_id
    where date is not null and hash_key(deployment_id, concurrency, request_rate) in (select rung from baselines_paired)
),

numbered as (
    select rung, date, sum(cast(bool_or(is_usable) as int)) over (partition by rung order by date) as number from history group by rung, date
),

wanted as (
    select baseline_point_id, rung, since, unnest(generate_series(greatest(number - 19, 1), number)) as number
    from paired
    join numbered using (rung, date)
),

chosen as (
    select baseline_point_id, point_id
    from history
    join numbered using (rung, date)
    join wanted on wanted.rung = history.rung and wanted.number = numbered.number
    where is_usable and coalesce(history.date >= since, true)
),

days as (
    select baseline_point_id, {{ compared_metrics | each }} from chosen join points on points.point_id = chosen.point_id
),

figures as (
    select baseline_point_id, unnest([{{ compared_metrics | each("'$'") }}]) as metric, unnest([{{ compared_metrics | each }}]) as value from days
)

select baseline_point_id, metric, count(*) - 1 as degrees, var_samp(ln(value)) as variance
from figures
where value > 0
group by baseline_point_id, metric
having count(*) >= 3
