-- One row per current point of the page's series: every frontier point, then the others while there is room.
-- What many points share is in deployments.sql and files.sql.
-- linear: every join finds one row, and the windows sort the points once.
with best as (
    select point_id from frontier union select point_id from output_frontier
),

-- As in intermediate/frontier/contenders.sql, a served point keeps the offline ones of its view out of the ranking.
served as (
    select distinct view_id as served_view
    from current_points as points
    join report_views as views on points.model = views.model and (points.workload is not distinct from views.workload)
    where hardware is not null and blocked is not true and offline is not true and interactivity_tps is not null
        and coalesce(total_tps_per_gpu, output_tps_per_gpu) > 0
),

turns as (
    select
        line_id,
        points.point_id as kept_id,
        best.point_id is not null as on_frontier,
        series.offline and served_view is not null as gives_way,
        row_number() over (
            partition by line_id, best.point_id is null
            order by coalesce(total_tps_per_gpu, output_tps_per_gpu, total_tps, output_tps) desc nulls last, points.point_id
        ) as turn
    from current_points as points
    join report_series as series on points.series_id = series.series_id
    left join best on points.point_id = best.point_id
    left join served on view_id = served_view
),

kept as (
    select *
    from turns
    order by on_frontier desc, turn, line_id
    limit {{ rows }}
),

places as (
    select point_id as placed_id, source as placed_source, artifact as placed_artifact, min(location) as location
    from runs
    where point_id in (select kept_id from kept)
    group by point_id, source, artifact
)

select
    point_id,
    dense_rank() over (order by line_id, deployment_id, labels) as deployment_no,
    dense_rank() over (order by source, artifact) as file_no,
    location, date, case_name, framework_version, concurrency, request_rate, rounds_used, requests_failed,
    caveats, blocked is true as blocked, gives_way, gpu_count_basis, interactivity_tps, interactivity_basis,
    total_tps, output_tps, request_rps, total_tps_per_gpu, output_tps_per_gpu,
    ttft_mean_ms, ttft_p50_ms, ttft_p75_ms, ttft_p90_ms, ttft_p95_ms, ttft_p99_ms,
    tpot_mean_ms, tpot_p50_ms, tpot_p75_ms, tpot_p90_ms, tpot_p95_ms, tpot_p99_ms,
    e2e_mean_ms, e2e_p50_ms, e2e_p75_ms, e2e_p90_ms, e2e_p95_ms, e2e_p99_ms
from kept
join current_points on kept_id = point_id
left join places on placed_id = point_id and placed_source = source and placed_artifact = artifact
order by deployment_no, concurrency, request_rate, point_id
