-- One row per run, and one more for each set of copies merged: its gaps filled from its other figures,
-- and its throughput per GPU. A stated figure always wins over a derived one.
-- scope: month
-- linear: a run has one source.
{% set reported = raw_run_columns | select("startingwith", "reported_") | list %}
with counted as (
    select
        gpu_counts.*,
        max_failed_pct,
        coalesce(requests_total, requests_completed + requests_failed) as sent,
        coalesce(requests_completed, case when requests_total >= requests_failed then requests_total - requests_failed end) as completed,
        coalesce(requests_failed, case when requests_total >= requests_completed then requests_total - requests_completed end) as failed,
        -- Rows that report per GPU count their tokens over another window than their duration.
        case when reported_total_tps_per_gpu is null then duration_s end as window_s,
        -- The user's name for the workload, else the nominal lengths, else the artifact's name for it.
        coalesce(workload, slashed(isl, osl), scenario) as named_workload,
        reported_input_tps_per_gpu as stated_input,
        reported_output_tps_per_gpu as stated_output,
        coalesce(reported_total_tps_per_gpu, total_tps / gpus) as stated_total
    from gpu_counts
    left join stg_sources on stg_sources.source = gpu_counts.source
),

-- Input and output "per GPU" divide by all GPUs or by one role's. Arithmetic tells which.
split as (
    select
        *,
        case
            when coalesce(stated_input, stated_output) is null then 'none'
            when abs(stated_input + stated_output - stated_total) <= 0.001 * stated_total then 'all'
            when mode = 'disagg' and abs(
                (stated_input * prefill_gpus + stated_output * decode_gpus) / (prefill_gpus + decode_gpus) - stated_total
            ) <= 0.001 * stated_total then 'role'
            when mode = 'disagg' or stated_input + stated_output + stated_total is not null then 'unclear'
            else 'all'
        end as divisor
    from counted
),

over_all_gpus as (
    select
        *,
        stated_input * case
            when divisor = 'all' or mode = 'agg' then 1.0
            when divisor = 'role' then cast(prefill_gpus as double) / (prefill_gpus + decode_gpus)
        end as input_per_gpu,
        stated_output * case
            when divisor = 'all' or mode = 'agg' then 1.0
            when divisor = 'role' then cast(decode_gpus as double) / (prefill_gpus + decode_gpus)
        end as output_per_gpu,
        coalesce(request_rps, completed / window_s) as rps,
        -- A harness reports zeros when nothing came back.
        coalesce(completed = 0 or output_tokens = 0 or coalesce(total_tps, output_tps, reported_total_tps_per_gpu) = 0, false) as is_void
    from split
),

totalled as (
    select
        *,
        coalesce(output_tps, output_per_gpu * gpus, case when total_tps >= input_tps then total_tps - input_tps end, output_tokens / window_s) as output_rate,
        coalesce(
            total_tps, reported_total_tps_per_gpu * gpus, input_tps + output_tps, (input_per_gpu + output_per_gpu) * gpus,
            (input_tokens + output_tokens) / window_s, output_tps + isl_mean * request_rps
        ) as total_rate,
        coalesce(isl_mean, cast(input_tokens as double) / nullif(completed, 0)) as real_isl,
        coalesce(osl_mean, cast(output_tokens as double) / nullif(completed, 0), output_tps / nullif(request_rps, 0)) as real_osl
    from over_all_gpus
),

named as (
    select
        *,
        coalesce(
            input_tps, input_per_gpu * gpus, case when total_tps is null then input_tokens / window_s end,
            case when total_rate >= output_rate then total_rate - output_rate end
        ) as input_rate,
        coalesce(
            named_workload,
            slashed(fixed_isl, fixed_osl),
            case when named_workload is null and real_isl >= 1 and real_osl >= 1 then
                slashed(power(2.0, round(log2(real_isl))), power(2.0, round(log2(real_osl))))
            end
        ) as workload_name
    from totalled
)

select
    hash_key({{ series | each | replace("workload", "workload_name") }}) + cast(coalesce(offline, false) as bigint) as series_key,
    run_key, artifact_key, original_key, is_merged, source, artifact, location, parent, folder, kind, first_variant, extra,
    round, rounds, rounds_used, started_at, ended_at, divisor, valid, is_void, checkpoint, publisher, command, base_model, hardware_basis,
    coalesce(offline, false) as offline,
    case when gpus is not null then gpu_count_basis end as gpu_count_basis,
    {{ dimensions | but(["workload", "isl", "osl", "serving", "num_gpus", "prefill_gpus", "decode_gpus"]) | each }},
    workload_name as workload,
    coalesce(isl, case when named_workload is null then fixed_isl end) as isl,
    coalesce(osl, case when named_workload is null then fixed_osl end) as osl,
    mode as serving,
    gpus as num_gpus,
    case when mode = 'disagg' then prefill_gpus end as prefill_gpus,
    case when mode = 'disagg' then decode_gpus end as decode_gpus,

    coalesce(duration_s, case when completed > 0 then completed / nullif(request_rps, 0) end) as duration_s,
    sent as requests_total, completed as requests_completed, failed as requests_failed,
    input_tokens, output_tokens, real_isl as isl_mean, real_osl as osl_mean,
    cache_hit_pct, 100.0 * retokenized_tokens / nullif(output_tokens, 0) as retokenized_pct,
    coalesce(stamped_at, ended_at, started_at) as moment,
    rps as request_rps, input_rate as input_tps, output_rate as output_tps, total_rate as total_tps,
    {{ latencies | each("case when not is_void then $ end as $") }},

    coalesce(total_tps / gpus, reported_total_tps_per_gpu, total_rate / gpus) as total_tps_per_gpu,
    coalesce(input_tps / gpus, input_per_gpu, input_rate / gpus) as input_tps_per_gpu,
    coalesce(output_tps / gpus, output_per_gpu, output_rate / gpus) as output_tps_per_gpu,
    total_tps / gpus as recomputed_tps_per_gpu,
    {{ reported | each }},

    -- A failure is worth a point too, but a row that says neither how fast its run was nor that it failed is not.
    kind <> 'pooled' and (
        coalesce(output_rate, total_rate, rps, input_rate, {{ (latencies + reported) | but(["reported_w_per_gpu"]) | each }}) is not null
        or is_void or coalesce(not valid or failed > 0 or rounds_used = 0, false)
    ) as makes_a_point,

    -- Whether it may enter a median. A summary has already left out the rounds that it distrusts.
    not is_void and coalesce(valid, true) and coalesce(rounds_used, 1) > 0
        and (kind = 'summary' or coalesce(100.0 * failed <= max_failed_pct * coalesce(sent, failed), true)) as is_valid
from named
