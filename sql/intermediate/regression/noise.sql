-- One row per current point: the mean and spread of each metric's log at the same deployment and load,
-- on the earlier days of `recent_days`, from its last step on.
-- scope: deployment
-- needs: recent_days
-- linear: a current point meets at most twenty days.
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
)

select
    key, {{ watched | each("count(log_$) as n_$, avg(log_$) as mean_$, stddev_samp(log_$) as deviation_$") }},
    median(isl_mean) as usual_isl, median(osl_mean) as usual_osl
from earlier
group by key
