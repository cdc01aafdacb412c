-- One row per measurement that lies in several artifacts, and per fellow round of one: each field from the most precise
-- copy that has it. Fellow rounds get one setup.
-- scope: month
-- needs: merged_runs
-- linear: a run has at most one original, and that one setup.
{% set views, names = ["labels", "setup"], ["variant", "case_name"] %}
{% set count, speeds = ["num_gpus", "gpu_count_basis"], ["reported_interactivity_tps", "reported_mean_interactivity_tps"] %}
{% set spellings = ["date", "model_raw", "base_model", "hardware_raw", "hardware_basis", "attention_dp"] %}
{% set dimensions = (stated_dimensions + spellings) | but(views + names + count + ["round", "first_variant"]) %}
{% set others = raw_run_columns | but(dimensions + views + names + count + speeds + ["run_key", "month", "kind", "valid", "first_variant"]) + ["fixed_isl", "fixed_osl"] %}
with setups as (
    select
        setup_key,
        first_value(month order by date is null, place) as month,
        -- These two describe one artifact's view of the setup, so they stay together.
        {{ views | each("first_value($ order by is_restated, length(labels) desc nulls last, place) as $") }},
        -- A run does not take on what a table calls it, since its neighbours may not be restated.
        {{ names | each("first_value($ order by place) filter (where $ is not null and not is_restated) as $") }},
        -- A count in one copy's name does not replace the parallelism that another's log gives.
        {{ count | each("first_value($ order by gpu_count_basis is null, gpu_count_basis = 'name', num_gpus is null, place) as $") }},
        {{ dimensions | each("first_value($ order by place) filter (where $ is not null) as $") }}
    from reported_runs
    join merged_runs using (run_key)
    group by setup_key
),

results as (
    select
        original_key, setup_key,
        -- A copy of a warm-up is one too, but a table's mean over a single round takes nothing from that round.
        min(kind) filter (where kind <> 'pooled' or not is_restated) as kind,
        bool_and(valid) as valid,
        first_value(first_variant order by place) filter (where first_variant is not null and not is_restated) as first_variant,
        -- A summary's speed is often throughput over load, and does not replace the TPOT that was measured.
        {{ speeds | each("first_value($ order by is_restated, $ is null, place) filter (where coalesce($, tpot_p50_ms, tpot_mean_ms) is not null) as $") }},
        {{ others | each("first_value($ order by place) filter (where $ is not null) as $") }}
    from reported_runs
    join merged_runs using (run_key)
    group by original_key, setup_key
)

select
    original_key as run_key, original_key, true as is_merged, month, kind, valid, first_variant,
    {{ (views + names + count + dimensions + speeds + others) | each }}
from results
left join setups on setups.setup_key = results.setup_key
