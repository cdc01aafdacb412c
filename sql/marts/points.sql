-- One row per operating point: its medians, how fast one user is served, and what a token takes in power and money.
-- Throughput per GPU divides by the count in `gpu_counts`, and `doubted_points` says what earns a caveat.
-- scope: month
-- linear: a point has at most one part of the catalog.
with priced as (
    select doubted_points.*, kw_per_gpu, power_basis, usd_per_hour_owned, usd_per_hour_rented, usd_per_hour_on_demand, priced_on
    from doubted_points
    left join hardware on hardware.hardware = doubted_points.hardware
),

derived as (
    select
        *,
        total_tps_per_gpu * 1000 / kw_per_gpu as total_tps_per_mw,
        output_tps_per_gpu * 1000 / kw_per_gpu as output_tps_per_mw,
        1000 * kw_per_gpu / nullif(total_tps_per_gpu, 0) as joules_per_token,
        usd_per_hour_owned * 1e6 / (3600 * nullif(total_tps_per_gpu, 0)) as usd_per_mtok_owned,
        usd_per_hour_rented * 1e6 / (3600 * nullif(total_tps_per_gpu, 0)) as usd_per_mtok_rented,
        usd_per_hour_on_demand * 1e6 / (3600 * nullif(total_tps_per_gpu, 0)) as usd_per_mtok_on_demand,
        -- Here the output bears the whole cost, that of the input too.
        {{ tiers | each("usd_per_hour_$ * 1e6 / (3600 * nullif(output_tps_per_gpu, 0)) as usd_per_mtok_output_$", ",\n        ") }},
        input_tps / prefill_gpus as input_tps_per_prefill_gpu,
        output_tps / decode_gpus as output_tps_per_decode_gpu,

{% if frontier.percentile == "p50" %}
        -- Without a median or a mean, the lowest percentile given errs on the slow side.
        coalesce(
            reported_interactivity_tps, 1000 / tpot_p50_ms, 1000 / tpot_mean_ms, reported_mean_interactivity_tps,
            1000 / tpot_p75_ms, 1000 / tpot_p90_ms, 1000 / tpot_p95_ms, 1000 / tpot_p99_ms
        ) as interactivity_tps,
        case
            when reported_interactivity_tps is not null then 'reported'
            when tpot_p50_ms is not null then 'tpot_p50'
            when tpot_mean_ms is not null then 'tpot_mean'
            when reported_mean_interactivity_tps is not null then 'reported_mean'
            {{ ["p75", "p90", "p95", "p99"] | each("when tpot_$_ms is not null then 'tpot_$'", "\n        ") }}
        end as interactivity_basis,
{% else %}
        -- A percentile of TPOT is the slow tail. The same percentile of speed would be the fast one.
        1000 / tpot_{{ frontier.percentile }}_ms as interactivity_tps,
        case when tpot_{{ frontier.percentile }}_ms is not null then 'tpot_{{ frontier.percentile }}' end as interactivity_basis,
{% endif %}

        to_timestamp_micros(cast(moment * 1e6 as bigint)) as measured_at,
        hex_id(point_key) as point_id,
        hex_id(series_key) as series_id,
        -- A version is no setting, so a newer build is the same deployment.
        hex_id(hash_key(series_key, {{ gpu_layout | each }}, without_keys(labels, {{ version_labels | each("'$'") }}), setup)) as deployment_id
    from priced
),

checked as (
{% if retractions %}
    select *, reasons is not null as has_retracted
    from (
        select *, nullif(concat_ws('; '{% for retraction in retractions %}, case when ({{ retraction.where }}
        ) then {{ retraction.reason | literal }} end{% endfor %}), '') as reasons
        from derived
    )
{% else %}
    select *, cast(null as varchar) as reasons, false as has_retracted from derived
{% endif %}
)

select
    *,
    which({{ caveats | map(attribute="code") | each("'$', has_$") }}) as caveats,
    coalesce({{ caveats | selectattr("blocks") | map(attribute="code") | each("has_$ or ", "") }}false, false) as blocked
from checked
