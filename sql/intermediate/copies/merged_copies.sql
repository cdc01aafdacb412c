-- One row per measurement that lies in several artifacts: each field from the most precise copy that has it.
-- scope: month
-- needs: copies
-- linear: a run has at most one original.
{% set views, names = ["labels", "setup"], ["variant", "first_variant", "case_name"] %}
{% set count, speeds = ["num_gpus", "gpu_count_basis"], ["reported_interactivity_tps", "reported_mean_interactivity_tps"] %}
{% set others = raw_run_columns | but(views + names + count + speeds + ["run_key", "month", "kind", "valid"]) + ["fixed_isl", "fixed_osl"] %}
select
    original_key as run_key, original_key, true as is_merged,
    -- A copy of a warm-up is one too, but a table's mean over a single round takes nothing from that round.
    min(kind) filter (where kind <> 'pooled' or not is_restated) as kind,
    bool_and(valid) as valid,
    first_value(month order by date is null, place) as month,
    -- These two describe one artifact's view of the setup, so they stay together.
    {{ views | each("first_value($ order by is_restated, length(labels) desc nulls last, place) as $") }},
    -- A run does not take on what a table calls it, since its neighbours may not be restated.
    {{ names | each("first_value($ order by place) filter (where $ is not null and not is_restated) as $") }},
    -- A count in one copy's name does not replace the parallelism that another's log gives.
    {{ count | each("first_value($ order by gpu_count_basis is null, gpu_count_basis = 'name', num_gpus is null, place) as $") }},
    -- A summary's speed is often throughput over load, and does not replace the TPOT that was measured.
    {{ speeds | each("first_value($ order by is_restated, $ is null, place) filter (where coalesce($, tpot_p50_ms, tpot_mean_ms) is not null) as $") }},
    {{ others | each("first_value($ order by place) filter (where $ is not null) as $") }}
from reported_runs
join copies using (run_key)
group by original_key
