-- One row per series and month, so that `series` and the summary of a run need not read every point.
-- scope: month
-- kept: state
select
    series_key, month, min(date) as first_day, max(date) as last_day, count(*) as points, sum(coalesce(rounds, 1)) as rounds,
    count(coalesce(total_tps, output_tps, total_tps_per_gpu, output_tps_per_gpu, interactivity_tps)) as with_figure,
    count(coalesce(total_tps_per_gpu, output_tps_per_gpu)) as per_gpu,
    count(coalesce(usd_per_mtok_owned, usd_per_mtok_rented, usd_per_mtok_on_demand)) as with_cost,
    count(*) filter (where gpu_count_basis = 'name') as counted_by_name,
    count(*) filter (where blocked) as blocked
from points
group by series_key, month
