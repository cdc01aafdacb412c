-- A frontier point that a current point of its series beats. It shares no code with the window that draws the frontier.
-- scope: workload
-- linear: the window sorts each series' speeds, and a point is looked up by its own.
with speeds as (
    select series_id, interactivity_tps, max(total_tps_per_gpu) as best
    from current_points
    where interactivity_tps is not null and blocked is not true
    group by series_id, interactivity_tps
),

rivals as (
    select
        *,
        max(best) over (partition by series_id order by interactivity_tps desc rows between unbounded preceding and 1 preceding) as best_faster
    from speeds
)

select source, artifact, interactivity_tps, total_tps_per_gpu, greatest(best, best_faster) as beaten_by
from frontier
join rivals using (series_id, interactivity_tps)
where best > total_tps_per_gpu or best_faster >= total_tps_per_gpu
