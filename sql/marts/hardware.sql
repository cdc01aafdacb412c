-- One row per part in the catalog: its all-in power, and the one price entry that every cost uses.
-- scope: artifact
-- linear: a part has one chosen price.
with prices as (
    select *
    from catalog_prices
    {% if prices_as_of %} where priced_on <= date {{ prices_as_of | literal }} {% endif %}
    qualify row_number() over (partition by hardware order by priced_on desc, entry desc) = 1
),

powered as (
    select *, coalesce(kw_per_gpu, 1.7 * tdp_w / 1000) as all_in_kw from catalog_parts
)

select
    powered.hardware,
    tdp_w,
    all_in_kw as kw_per_gpu,
    case when kw_per_gpu is not null then 'catalog' when tdp_w is not null then 'tdp_estimate' end as power_basis,
    coalesce(
        usd_per_hour_owned,
        purchase_usd / (life_years * 8760) + all_in_kw * usd_per_kwh + coalesce(other_usd_per_hour, 0)
    ) as usd_per_hour_owned,
    usd_per_hour_rented,
    priced_on,
    reference,
    usd_per_hour_on_demand,
    vendor,
    generation
from powered
left join prices on prices.hardware = powered.hardware
order by powered.hardware
