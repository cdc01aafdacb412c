-- One row per artifact, month and thing that its measurements lack or get wrong, with how many do.
-- scope: month
-- kept: state
-- linear: a measurement has at most one part of the catalog, and there are a few rules.
{% set percentile = "" if frontier.percentile == "p50" else frontier.percentile ~ " " %}
{% set fill_in = " for just these files: `inferlake init --source DIR` writes the lines to fill in" %}
with judged as (
    select
        source, artifact, month, location,
        which(
            'failed_run', is_void,
            'left_out', not is_valid and not is_void,
            'no_gpu_count', num_gpus is null and total_tps_per_gpu is null,
            'no_hardware', hardware is null,
            'no_model', model is null,
            'no_power', hardware is not null and kw_per_gpu is null,
            'no_price', hardware is not null and usd_per_hour_owned is null,
            'no_interactivity', is_valid and {% if percentile %}tpot_{{ frontier.percentile }}_ms{% else %}coalesce(
                tpot_p50_ms, tpot_mean_ms, tpot_p75_ms, tpot_p90_ms, tpot_p95_ms, tpot_p99_ms,
                reported_interactivity_tps, reported_mean_interactivity_tps
            ){% endif %} is null,
            'no_total', is_valid and coalesce(total_tps, total_tps_per_gpu) is null,
            'no_date', date is null,
            'unclear_split', divisor = 'unclear',
            'tokens_disagree', abs((input_tokens + output_tokens) / duration_s - total_tps) > 0.001 * total_tps,
            'fewer_gpus_than_tp', num_gpus < tp,
            'output_over_total', output_tps > 1.001 * total_tps,
            'odd_tpot', coalesce(tpot_p50_ms, tpot_mean_ms, 1000 / reported_interactivity_tps) not between {{ limits.fastest_tpot_ms }} and {{ limits.slowest_tpot_ms }},
            'odd_input', isl_mean not between 0.4 * isl and 1.5 * isl + 100,
            'odd_output', is_valid and osl_mean not between 0.4 * osl and 1.5 * osl + 100
        ) as broken
    from measurements
    left join (select hardware as part, kw_per_gpu, usd_per_hour_owned from hardware) on part = hardware
),

tallies as (
    select source, artifact, month, broken, min(location) as location, count(*) as count
    from judged
    where broken is not null
    group by source, artifact, month, broken
),

rules (rule, severity, code, field, message) as (
    values
        ('failed_run', 'warning', 'failed_run', 'requests_completed',
            'no request succeeded, so the latencies are left empty and no median or frontier uses it. Run it again'),
        ('left_out', 'warning', 'left_out', 'requests_failed',
            'marked as failed, or more requests failed than max_failed_pct allows, so no median uses it. Raise max_failed_pct on the source to use it'),
        ('no_gpu_count', 'warning', 'no_gpu_count', 'num_gpus', 'no GPU count, so no per-GPU figures. State num_gpus=N{{ fill_in }}'),
        ('no_hardware', 'warning', 'no_hardware', 'hardware', 'no hardware, so no power, cost or frontier. State hardware=NAME{{ fill_in }}'),
        ('no_model', 'warning', 'no_model', 'model', 'no model, so no frontier. State model=NAME{{ fill_in }}'),
        ('no_power', 'warning', 'no_power', 'hardware',
            'the catalog has no power figure for the hardware, so nothing per megawatt. Add kw_per_gpu or tdp_w in a catalog file'),
        ('no_price', 'info', 'no_price', 'hardware',
            'the catalog has no owned price for the hardware on the date asked for, so no owned cost or rank. Add prices in a catalog file'),
        ('no_interactivity', 'warning', 'no_interactivity', 'tpot_{{ frontier.percentile }}_ms',
            'no {{ percentile }}TPOT, so no interactivity and no frontier. Have the harness report it, or map it with fields'),
        ('no_total', 'warning', 'no_total_throughput', 'total_tps',
            'no total throughput, nor both input tokens and a duration to derive it from, so no cost or frontier on all tokens. Map them with fields. With an output throughput, plan --tokens output works'),
        ('no_date', 'info', 'no_date', 'date', 'no date, so any dated rerun replaces it. Put the date in the path'),
        ('unclear_split', 'warning', 'unclear_split', 'output_tps_per_gpu',
            'input and output per GPU add up to the total neither over all GPUs nor over each role, so a disaggregated split is left empty. Check the GPU counts'),
        ('tokens_disagree', 'info', 'tokens_disagree', 'total_tps',
            'tokens / duration is over 0.1% from the stated throughput, which is kept. The two may cover different windows'),
        ('fewer_gpus_than_tp', 'warning', 'doubtful_gpu_count', 'tp',
            'the GPU count is below the tensor parallelism, so the figures per GPU are too high if it is wrong. Check num_gpus and tp'),
        ('output_over_total', 'warning', 'implausible_value', 'total_tps',
            'the output throughput exceeds the total, which includes it. Check whether the two are swapped'),
        ('odd_tpot', 'warning', 'implausible_value', 'tpot_p50_ms', 'TPOT is under {{ limits.fastest_tpot_ms }} ms or over {{ '%g' | format(limits.slowest_tpot_ms / 1000) }} s. Check its unit'),
        ('odd_input', 'warning', 'lengths_disagree', 'isl',
            'the real input length is far from the nominal one. Check the lengths in the path or the pipeline'),
        ('odd_output', 'warning', 'lengths_disagree', 'osl',
            'the real output length is far from the nominal one. If replies stopped early, run with --ignore-eos')
)

select source, artifact, month, severity, code, field, location, count, message
from (select *, unnest(string_to_array(broken, ', ')) as broken_rule from tallies)
join rules on rule = broken_rule

union all

select
    source, artifact, month, 'warning', 'no_figure', 'output_tps', min(location), count(*),
    'no throughput or latency could be used, so there is no point. `inferlake inspect FILE` shows what became of each field'
from run_figures
where not makes_a_point and kind <> 'pooled' and (is_merged or original_key is null)
group by source, artifact, month

union all

select source, artifact, month, 'warning', code, field, location, count, message from evidence_doubts

union all

select
    source, artifact, month, 'warning', 'no_measured_power', 'measured_w_per_gpu', null, count,
    'a power log lies beside it, but the run''s window or its GPUs cannot be told in it. It takes a start or end time '
    || 'in the log''s time zone, a GPU count, and readings over the whole run in which the other GPUs are idle'
from unmetered

union all

select
    source, artifact, month, 'warning', 'rounds_apart', 'round', location, count,
    'these rounds make a point apart from their fellows, which another file repeats and says more about. '
    || 'Exclude that file, or have it list every round'
from parted_rounds
