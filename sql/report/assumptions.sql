-- One row per part that has a current point, with the catalog's power and prices, or NULL where it has none.
-- linear: a part is found by its id.
with used as (
    select distinct hardware
    from current_points
    where hardware is not null
)

select
    used.hardware, tdp_w, kw_per_gpu, power_basis, usd_per_hour_owned, usd_per_hour_rented, usd_per_hour_on_demand,
    priced_on, reference, count(*) over () as available
from used
left join hardware as parts on used.hardware = parts.hardware
order by kw_per_gpu is null, used.hardware
limit {{ rows }} / 100
