-- One row per measurement, its copies counted once. One that is not valid keeps only its request counts.
-- scope: month
-- linear: a run has at most one measured power.
with metered as (
    select run_figures.*, case when is_valid then coalesce(measured_power.w_per_gpu, reported_w_per_gpu) end as watts
    from run_figures
    left join measured_power on measured_power.run_key = run_figures.run_key
    where makes_a_point and (is_merged or original_key is null)
)

select
    run_key, artifact_key, is_merged, is_valid, is_void, kind, divisor, source, artifact, location, folder, first_variant,
    round, rounds, rounds_used, checkpoint, publisher, command, offline, series_key, moment,
    {{ (dimensions + origins + counts) | each }},
    {{ figures | each("case when is_valid then $ end as $") }},
    watts as measured_w_per_gpu,
    watts / nullif(total_tps_per_gpu, 0) as measured_joules_per_token,
    watts / nullif(output_tps_per_gpu, 0) as measured_joules_per_output_token
from metered
