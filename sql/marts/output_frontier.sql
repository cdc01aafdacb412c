-- One row per current point that no other in its series beats on both interactivity and output throughput per GPU.
-- scope: workload, question
-- linear: the window sorts each series once, and a point is found by its id.
with best as (
    select point_id
    from contenders
    where interactivity_tps > 0 and output_tps_per_gpu > 0
    qualify is_undominated(interactivity_tps, output_tps_per_gpu) over (partition by series_id)
)

select *
from current_points
where point_id in (select point_id from best)
order by {{ series | each }}, interactivity_tps, point_id
