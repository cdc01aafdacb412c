-- One row per operating point: its medians, how fast one user is served, and what a token takes in power and money.
-- Throughput per GPU divides by the count in `gpu_counts`.
-- scope: month
-- linear: a point has at most one part of the catalog.
with priced as (
    select
        point_figures.*, kw_per_gpu, power_basis, usd_per_hour_owned, usd_per_hour_rented, priced_on,
        hash_key({{ series | each("point_figures.$") }}) + cast(offline as bigint) as series_key
    from point_figures
    left join hardware on hardware.hardware = point_figures.hardware
)

select
    *,
    total_tps_per_gpu * 1000 / kw_per_gpu as total_tps_per_mw,
    output_tps_per_gpu * 1000 / kw_per_gpu as output_tps_per_mw,
    1000 * kw_per_gpu / nullif(total_tps_per_gpu, 0) as joules_per_token,
    usd_per_hour_owned * 1e6 / (3600 * nullif(total_tps_per_gpu, 0)) as usd_per_mtok_owned,
    usd_per_hour_rented * 1e6 / (3600 * nullif(total_tps_per_gpu, 0)) as usd_per_mtok_rented,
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

    hex_id(point_key) as point_id,
    hex_id(series_key) as series_id,
    -- A version is no setting, so a newer build is the same deployment.
    hex_id(hash_key(series_key, {{ gpu_layout | each }}, without_keys(labels, {{ version_labels | each("'$'") }}), setup)) as deployment_id
from priced
