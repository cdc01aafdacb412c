-- One row per run that lists its requests: what the successful ones add up to.
-- scope: month
-- needs: requests
{% set timings = ["ttft", "tpot", "e2e"] %}
with pooled as (
    select
        run_id,
        count(succeeded) as requests_total,
        count(*) filter (where succeeded) as requests_completed,
        {{ ["input", "output"] | each("sum($_tokens) filter (where succeeded) as $_sum") }},
        {{ ["input", "output"] | each("count($_tokens) filter (where succeeded) as $_counts") }},
        sum(cached_tokens) filter (where succeeded) as cached_tokens,
        {{ ["input", "output"] | each("min($_tokens) filter (where succeeded) as shortest_$") }},
        {{ ["input", "output"] | each("max($_tokens) filter (where succeeded) as longest_$") }},
        max(start_s + e2e_ms / 1000) as span_s,
        -- A bound is within the limit, whatever a change of unit left of it. A reply of one token has no TPOT to miss.
        {% for slo in slos %}
        count(*) filter (
            where succeeded
            {% if slo.ttft_ms is not none %}and ttft_ms <= {{ slo.ttft_ms }} * (1 + 1e-12){% endif %}
            {% if slo.tpot_ms is not none %}and (tpot_ms <= {{ slo.tpot_ms }} * (1 + 1e-12) or output_tokens <= 1){% endif %}
            {% if slo.e2e_ms is not none %}and e2e_ms <= {{ slo.e2e_ms }} * (1 + 1e-12){% endif %}
        ) as good_{{ loop.index }},
        {% endfor %}
        {{ timings | each("avg($_ms) filter (where succeeded) as $_mean_ms") }},
        {{ timings | each("percentiles($_ms) filter (where succeeded) as $s") }}
    from requests
    group by run_id
    having count(succeeded) > 0
),

-- Decoding and encoding a random prompt moves its length by a token or two.
judged as (
    select
        *,
        longest_input + 2 as prompt,
        requests_completed > 1 and shortest_input > 0 and shortest_output > 0 and shortest_output = longest_output
            and longest_input - shortest_input <= 4 + longest_input / 100 as has_fixed_lengths
    from pooled
)

select
    run_id, requests_total, requests_completed,
    -- Counts that only some requests have give a mean, but no sum.
    {{ ["input", "output"] | each("case when $_counts = requests_completed then $_sum end as $_tokens") }},
    case when input_counts < requests_completed then cast(input_sum as double) / input_counts end as isl_mean,
    case when output_counts < requests_completed then cast(output_sum as double) / output_counts end as osl_mean,
    100.0 * cached_tokens / nullif(input_sum, 0) as cache_hit_pct,
    span_s,
    -- A timing that no request has was not measured, which is not to miss its limit.
    {% for slo in slos %}
    case when requests_completed = 0 or true
        {% if slo.ttft_ms is not none %}and ttft_mean_ms is not null{% endif %}
        {% if slo.tpot_ms is not none %}and (tpot_mean_ms is not null or longest_output <= 1){% endif %}
        {% if slo.e2e_ms is not none %}and e2e_mean_ms is not null{% endif %}
    then good_{{ loop.index }} end as good_{{ loop.index }},
    {% endfor %}
    -- A chat template adds a few tokens to what was asked for, which is a round number.
    case
        when not has_fixed_lengths then null
        when prompt >= 512 and prompt % 512 <= 80 then prompt - prompt % 512
        when prompt >= 500 and prompt % 500 <= 80 then prompt - prompt % 500
        when prompt >= 128 and prompt % 128 <= 40 then prompt - prompt % 128
        when prompt >= 100 and prompt % 100 <= 40 then prompt - prompt % 100
        else longest_input
    end as fixed_isl,
    case when has_fixed_lengths then longest_output end as fixed_osl,
    {{ timings | each("$_mean_ms, $s[1] as $_p50_ms, $s[2] as $_p75_ms, $s[3] as $_p90_ms, $s[4] as $_p95_ms, $s[5] as $_p99_ms") }}
from judged
