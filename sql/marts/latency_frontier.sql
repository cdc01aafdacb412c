-- One row per latency and current point that no other in its series beats on both it and throughput per GPU.
-- scope: workload
-- runs: alongside
-- linear: the window sorts each series once, and a point is found by its id.
{% set timings = ["ttft_mean_ms", "ttft_p50_ms", "ttft_p90_ms", "ttft_p95_ms", "ttft_p99_ms", "e2e_mean_ms", "e2e_p50_ms", "e2e_p90_ms", "e2e_p95_ms", "e2e_p99_ms"] %}
with timed as (
    select point_id, series_id, total_tps_per_gpu, unnest([{{ timings | each("'$'") }}]) as metric, unnest([{{ timings | each }}]) as latency_ms
    from current_points
    where total_tps_per_gpu > 0 and point_id in (select point_id from contenders)
),

best as (
    select point_id, metric, latency_ms
    from timed
    where latency_ms is not null
    qualify is_undominated(-latency_ms, total_tps_per_gpu) over (partition by series_id, metric)
)

select metric, latency_ms, best.point_id, series_id, {{ (lineage + dimensions + efficiency + more_costs) | each }}
from best
join current_points on current_points.point_id = best.point_id
order by metric, series_id, latency_ms, best.point_id
