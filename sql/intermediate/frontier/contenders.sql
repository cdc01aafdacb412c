-- One row per current point that may be on a frontier: no caveat blocks it. An engine that is handed all its requests
-- at once looks faster than any server, so offline points count only where nothing was served.
-- scope: workload, question
-- linear: a point meets one row of its model and workload.
with named as (
    select
        point_id, series_id, offline, interactivity_tps, total_tps_per_gpu, output_tps_per_gpu, hash_key(model, workload) as job
    from current_points
    where model is not null and hardware is not null and blocked is not true and coalesce(total_tps_per_gpu, output_tps_per_gpu) > 0
)

select point_id, series_id, interactivity_tps, total_tps_per_gpu, output_tps_per_gpu
from named
left join (select distinct job as served from named where offline is not true and interactivity_tps is not null) on served = job
where offline is not true or served is null
