-- One row per point that has requests, and service level: how many requests were good, as `request_figures` counts them.
-- Every round counts, also one that failed requests keep out of the medians.
-- scope: month
-- needs: request_figures
-- linear: a run has one row of request figures, and a point one price.
with listed as (
    select
        point_key, hash_key(coalesce(copy_of, runs.run_id)) as measurement, valid, runs.duration_s, span_s,
        -- The time that the harness's own rates are over, which in AIPerf is not quite the duration that it states.
        case when copy_of is null then nullif(runs.requests_completed, 0) / nullif(runs.request_rps, 0) end as rated_s,
        runs.requests_total as sent, runs.requests_completed as completed, listed.requests_total as listed, listed.requests_completed as listed_completed,
        {% for slo in slos %}good_{{ loop.index }}{{ ", " if not loop.last }}{% endfor %}
    from runs
    left join request_figures as listed on listed.run_id = runs.run_id
    where point_key is not null
),

-- Of a measurement's copies, one may have the requests and another the duration. A list must hold all that succeeded.
rounds as (
    select
        point_key, greatest(max(sent), max(listed)) as sent, coalesce(max(rated_s), max(duration_s), max(span_s)) as seconds,
        {% for slo in slos %}max(good_{{ loop.index }}) as good_{{ loop.index }}{{ ", " if not loop.last }}{% endfor %}
    from listed
    group by point_key, measurement
    having max(listed_completed) >= coalesce(max(completed), 0) and bool_and(valid is not false)
),

levels as (
    select
        point_key, sent, seconds,
        unnest([{% for slo in slos %}{{ slo.name | literal }}{{ ", " if not loop.last }}{% endfor %}]) as slo,
        {% for limit in ["ttft_ms", "tpot_ms", "e2e_ms"] %}
        unnest([{% for slo in slos %}cast({{ slo[limit] | literal }} as double){{ ", " if not loop.last }}{% endfor %}]) as max_{{ limit }},
        {% endfor %}
        unnest([{% for slo in slos %}good_{{ loop.index }}{{ ", " if not loop.last }}{% endfor %}]) as good
    from rounds
),

summed as (
    select
        point_key, slo, max_ttft_ms, max_tpot_ms, max_e2e_ms,
        coalesce(sum(sent) filter (where good is not null), sum(sent)) as requests,
        sum(good) as good_requests,
        sum(good) filter (where seconds > 0) / sum(seconds) filter (where seconds > 0 and good is not null) as goodput_rps
    from levels
    group by point_key, slo, max_ttft_ms, max_tpot_ms, max_e2e_ms
)

select
    point_id, series_id, {{ (lineage + dimensions) | each }}, slo, max_ttft_ms, max_tpot_ms, max_e2e_ms, requests, good_requests,
    100.0 * good_requests / requests as attainment_pct,
    goodput_rps,
    {{ tiers | each("usd_per_hour_$ * num_gpus * 1000 / (3600 * nullif(goodput_rps, 0)) as usd_per_1k_good_requests_$", ",\n    ") }}
from summed
join points using (point_key)
