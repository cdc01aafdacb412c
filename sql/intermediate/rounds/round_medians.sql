-- One row per point that has rounds: the median of each figure over the valid ones, and request counts over all.
-- scope: month
-- needs: round_points
-- linear: a round has one point.
{% set spellings, tokens = ["artifact", "first_variant", "model_raw", "hardware_raw"] + origins, ["input_tokens", "output_tokens"] %}
{% set keys = ["source", "offline", "series_key"] + dimensions | but(spellings) %}
select
    point_key,
    {{ keys | each }},
    {{ spellings | but(["first_variant"]) | each("min($) as $") }},
    first_value(first_variant order by artifact) filter (where first_variant is not null) as first_variant,
    {{ counts | each("sum($) as $") }},
    {{ tokens | each("cast(round(median(cast($ as double))) as bigint) as $") }},
    {{ (figures + energy) | but(tokens) | each("median($) as $") }},
    max(moment) as moment,
    max(coalesce(output_tps, total_tps, total_tps_per_gpu)) / nullif(min(coalesce(output_tps, total_tps, total_tps_per_gpu)), 0) as throughput_spread,
    max(coalesce(ttft_p50_ms, ttft_mean_ms)) / min(coalesce(ttft_p50_ms, ttft_mean_ms)) as ttft_spread,
    count(*) as rounds,
    count(*) filter (where measurements.is_valid) as rounds_used
from measurements
left join round_points on round_points.run_key = measurements.run_key
where kind = 'round'
group by point_key, {{ keys | each }}
