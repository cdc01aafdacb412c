-- One row per change point of the page's series, the newest first.
-- linear: a series is found by its id.
select
    line_id, date, concurrency, request_rate, num_gpus, metric, change_pct, verdict, version_before, version_after,
    count(*) over () as available
from change_points
join report_series as series on change_points.series_id = series.series_id
order by date desc, line_id, concurrency, request_rate, point_id, metric
limit {{ rows }} / 8
