-- One row per curve and interactivity target: throughput read off the curve, the rest derived from that, and the best
-- measured point that is fast enough.
-- scope: workload, question
-- linear: there are a few targets, and the other joins find one row.
{% from "rankings.jinja" import rankings %}
{% set by = rankings[tokens] %}
with targets (target_tps) as (
    values {{ frontier.targets | unique | each("(cast($ as double))") }}
),

-- Each target falls on the last stretch that starts at or below it, else before the slowest.
placed as (
    select *, target_tps - x as along
    from frontier_curves
    cross join targets
    where (x <= target_tps or is_slowest) and (next_x is null or target_tps < next_x)
),

read_off as (
    select
        curve, target_tps,
        case when along < 0 then 'slowest' when along > 0 and width is null then 'unreachable' else 'interpolated' end as basis,
        case
            when along <= 0 then y
            else y + first_slope * along
                + (3 * secant - 2 * first_slope - last_slope) * power(along, 2) / width
                + (first_slope + last_slope - 2 * secant) * power(along, 3) / power(width, 2)
        end as reading,
        case when along > 0 then coalesce(next_x, x) else x end as measured_x,
        case when along > 0 then caveats end as slower_caveats
    from placed
),

-- Output is the same share of all tokens as at the measured point.
measured as (
    select
        series_id, month, carried_over, {{ series | each }}, target_tps, basis,
        reading * (total_tps_per_gpu / {{ by.per_gpu }}) as total_tps_per_gpu,
        reading * (output_tps_per_gpu / {{ by.per_gpu }}) as output_tps_per_gpu,
        case when reading is not null then merged(slower_caveats, caveats) end as caveats,
        case when reading is not null then point_id end as point_id,
        {{ ["ttft_p50_ms", "date", "total_tps_per_gpu"] | each("case when reading is not null then $ end as measured_$") }}
    from knots
    join read_off on read_off.curve = knots.curve and measured_x = interactivity_tps
),

priced as (
    select
        measured.*, kw_per_gpu, power_basis, priced_on,
        total_tps_per_gpu * 1000 / kw_per_gpu as total_tps_per_mw,
        output_tps_per_gpu * 1000 / kw_per_gpu as output_tps_per_mw,
        1000 * kw_per_gpu / nullif(total_tps_per_gpu, 0) as joules_per_token,
        1000 * kw_per_gpu / nullif(output_tps_per_gpu, 0) as joules_per_output_token,
        {{ tiers | each("usd_per_hour_$ * 1e6 / (3600 * nullif(total_tps_per_gpu, 0)) as usd_per_mtok_$", ",\n        ") }},
        {{ tiers | each("usd_per_hour_$ * 1e6 / (3600 * nullif(output_tps_per_gpu, 0)) as usd_per_mtok_output_$", ",\n        ") }},
        {{ tiers | each("usd_per_hour_$ * 1e6 / (3600 * nullif(measured_total_tps_per_gpu, 0)) as measured_usd_per_mtok_$", ",\n        ") }}
    from measured
    left join hardware on hardware.hardware = measured.hardware
)

select
    *,
    case when {{ by.cost }}_owned is not null then
        rank() over (partition by hash_key(month, model, workload, target_tps) order by {{ by.cost }}_owned nulls last)
    end as rank
from priced
