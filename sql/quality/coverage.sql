-- One row: how many points get how far towards an answer.
-- scope: lake
select
    count(*) as points,
    count(coalesce(total_tps, output_tps, total_tps_per_gpu, output_tps_per_gpu, interactivity_tps)) as with_figure,
    count(coalesce(total_tps_per_gpu, output_tps_per_gpu)) as per_gpu,
    count(coalesce(usd_per_mtok_owned, usd_per_mtok_rented, usd_per_mtok_on_demand)) as with_cost,
    count(*) filter (where gpu_count_basis = 'name') as counted_by_name,
    count(*) filter (where blocked) as blocked
from points
