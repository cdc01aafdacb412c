-- One row per series that reaches the speed: its interpolated figures, the measured point to deploy and its fleet.
-- `rank` is by the cost of a token, with the unpriced last, by throughput. A fleet's own cost or yield orders the rows.
-- scope: question
-- linear: the joins find one row, and the windows sort the series once.
{% from "rankings.jinja" import rankings %}
{% set by = rankings[tokens] %}
{% set of_target = ["hardware", "framework", "precision", "spec_decoding", "variant", "basis", by.per_gpu, by.per_mw, by.joules, by.cost ~ "_owned", by.cost ~ "_rented"] %}
{% set other_costs = ([by.cost ~ "_on_demand"] + more_costs | select("startingwith", "usd_per_mtok_output") | list) | unique | but(of_target) %}
with joined as (
    select
        {{ of_target | each("target.$") }},
        fleets.point_id,
        {{ ["interactivity_tps", by.per_gpu, by.tps, "ttft_p50_ms", "ttft_p99_ms", "concurrency", "serving", "num_gpus", "tp", "pp", "dp", "ep", "labels", "setup", "date", "artifact"] | each("fleets.$ as measured_$") }},
        replicas,
        replicas * num_gpus as gpus,
        replicas * num_gpus * fleets.kw_per_gpu / 1000 as power_mw,
        replicas * num_gpus * usd_per_hour_owned as usd_per_hour_owned,
        replicas * replica_tps as {{ by.tps }},
        budget_tps,
        target.model,
        fleets.interactivity_basis as measured_interactivity_basis,
        fleets.gpu_count_basis as measured_gpu_count_basis,
        merged(fleets.caveats, target.caveats) as caveats,
        target.series_id, target.workload,
        {{ other_costs | each("target.$") }},
        {{ tiers | each("fleets." ~ by.cost ~ "_$ as measured_" ~ by.cost ~ "_$") }},
        ttft_{{ percentile or "p50" }}_ms as measured_ttft_ms,
        e2e_{{ percentile or "p50" }}_ms as measured_e2e_ms,
        request_rate as measured_request_rate,
        attainment_pct as measured_attainment_pct,
        replicas * prefill_gpus as prefill_gpus,
        replicas * decode_gpus as decode_gpus,
        replicas * rps as request_rps,
        replicas * num_gpus * usd_per_hour_rented as usd_per_hour_rented,
        replicas * num_gpus * usd_per_hour_on_demand as usd_per_hour_on_demand,
        replicas > affordable as over_budget
    from frontier_targets as target
    join fleets on fleets.series_id = target.series_id
    left join hardware on hardware.hardware = target.hardware
),

tier as (
    select
        {% if price %}{{ price | literal }}{% else %}case {{ tiers | each("when count(" ~ by.cost ~ "_$) = count(*) then '$'", " ") }} else 'owned' end{% endif %} as price,
        count(*) as rows
    from joined
),

priced as (
    select
        joined.*, price,
        case price {{ tiers | each("when '$' then " ~ by.cost ~ "_$", " ") }} end as usd_per_mtok,
        case price {{ tiers | each("when '$' then usd_per_hour_$", " ") }} end as usd_per_hour,
        case price {{ tiers | each("when '$' then measured_" ~ by.cost ~ "_$", " ") }} end as measured_usd_per_mtok
    from joined, tier
)

select
    *,
    cast(row_number() over (order by usd_per_mtok nulls last, {{ by.per_gpu }} desc, point_id) as bigint) as rank,
    -- The price of a GPU-hour at which the row would tie with the cheapest.
    min(usd_per_mtok) over () * 3600 * {{ by.per_gpu }} / 1e6 as break_even_usd_per_hour,
    {% if demand_tps or demand_rps %}min(usd_per_hour) over () / gpus{% else %}cast(null as double){% endif %} as fleet_break_even_usd_per_hour
from priced
order by {% if demand_tps or demand_rps %}usd_per_hour nulls last, gpus nulls last, {% endif %}rank
