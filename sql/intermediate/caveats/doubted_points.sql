-- One row per point: which caveats its own figures earn. `data/caveats.toml` has the limits and the messages.
-- scope: month
-- kept: view
-- linear: a series has at most one row of failed tasks.
with timed as (
    select
        *,
        coalesce(
            tpot_p50_ms, tpot_mean_ms, 1000 / reported_interactivity_tps, 1000 / reported_mean_interactivity_tps,
            tpot_p75_ms, tpot_p90_ms, tpot_p95_ms, tpot_p99_ms
        ) as usual_tpot_ms,
        coalesce(reported_interactivity_tps, 1000 / tpot_p50_ms) as median_speed,
        coalesce(1000 / tpot_mean_ms, reported_mean_interactivity_tps) as mean_speed
    from point_figures
)

select
    timed.*,
    inaccurate_series.failed_tasks,
    usual_tpot_ms not between {{ limits.fastest_tpot_ms }} and {{ limits.slowest_tpot_ms }} or output_tps > 1.001 * total_tps as has_implausible_value,
    retokenized_pct < {{ limits.retokenized_pct }} as has_tokens_not_generated,
    inaccurate_series.failed_tasks is not null as has_failed_accuracy,
    -- By Little's law, so many open requests cannot receive more than their speed each.
    output_tps > {{ limits.load_factor }} * concurrency * coalesce(median_speed, mean_speed) as has_exceeds_load,
    -- An offline test queues all its requests at once.
    not offline and coalesce(ttft_p50_ms, ttft_mean_ms) > {{ limits.ttft_ms }} as has_slow_first_token,
    throughput_spread > 1 + {{ limits.round_throughput_pct }} / 100 or ttft_spread > {{ limits.round_ttft_factor }} as has_rounds_disagree,
    -- A limit on concurrency explains it if the offered rate would need more open requests than that.
    coalesce(request_rps, output_tps / nullif(osl_mean, 0)) < request_rate * {{ limits.served_rate_pct }} / 100 and (
        concurrency is null
        or request_rate * coalesce(e2e_mean_ms, e2e_p50_ms, coalesce(ttft_mean_ms, ttft_p50_ms) + osl_mean * usual_tpot_ms) / 1000 < concurrency
    ) as has_rate_not_reached,
    cache_hit_pct > {{ limits.cache_hit_pct }} as has_cached_input,
    isl_mean < isl * (1 - {{ limits.length_pct }} / 100) or isl_mean > isl * (1 + {{ limits.length_pct }} / 100) and isl_mean > isl + {{ limits.template_tokens }}
        or abs(osl_mean - osl) > osl * {{ limits.length_pct }} / 100 as has_lengths_disagree,
    gpu_count_basis = 'name' as has_count_from_name
from timed
left join inaccurate_series on inaccurate_series.series_key = timed.series_key
