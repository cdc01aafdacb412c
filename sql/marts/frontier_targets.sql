-- One row per series and interactivity target. `target_figures` reads it off the frontier.
-- scope: workload, question
select *
from target_figures
where month is null
order by model, workload, target_tps, rank nulls last, total_tps_per_gpu desc nulls last, series_id
