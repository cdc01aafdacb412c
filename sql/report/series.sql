-- One row per series that the page holds. It holds a series with its whole frontier or not at all.
-- Views take turns, and so do the parts within a view, so that a cut leaves each with its best.
-- linear: every join finds one row, and the windows sort the series once.
with best as (
    select point_id from frontier union select point_id from output_frontier
),

sized as (
    select
        series_id, model, workload, hardware, framework, precision, spec_decoding, variant,
        bool_or(offline) is true as offline,
        greatest(count(best.point_id), 1) as least_points,
        max(coalesce(total_tps_per_gpu, output_tps_per_gpu, total_tps, output_tps)) as peak
    from current_points
    left join best on current_points.point_id = best.point_id
    group by series_id, model, workload, hardware, framework, precision, spec_decoding, variant
),

ranked as (
    select series_id, min(rank) as best_rank
    from frontier_targets
    group by series_id
),

within_part as (
    select
        sized.*,
        view_id,
        best_rank,
        row_number() over (partition by view_id, hardware order by best_rank, peak desc nulls last, sized.series_id) as turn
    from sized
    join report_views as views
        on (sized.model is not distinct from views.model) and (sized.workload is not distinct from views.workload)
    left join ranked on sized.series_id = ranked.series_id
    where least_points <= {{ rows }} / 2
),

within_view as (
    select *, row_number() over (partition by view_id order by turn, best_rank, peak desc nulls last, series_id) as place
    from within_part
),

queued as (
    select *, sum(least_points) over (order by place, view_id rows unbounded preceding) as points_so_far
    from within_view
)

select
    row_number() over (order by place, view_id) as line_id,
    view_id, series_id, hardware, framework, precision, spec_decoding, variant, offline
from queued
-- The rest of the room in points.sql is for dominated points.
where points_so_far <= {{ rows }} * 3 / 4
order by line_id
limit {{ rows }} / 8
