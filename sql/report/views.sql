-- One row per model and workload that the page offers: those with a frontier first, then those with the most hardware.
-- linear: the window sorts the views once.
with counted as (
    select
        model,
        workload,
        min(coalesce(base_model, model)) as base_model,
        count(distinct hardware) as parts,
        count(distinct series_id) as series,
        count(*) as points,
        max(coalesce(output_tps, total_tps)) as peak,
        bool_or(
            model is not null and hardware is not null and blocked is not true and interactivity_tps > 0
            and coalesce(total_tps_per_gpu, output_tps_per_gpu) > 0
        ) is true as has_frontier
    from current_points
    group by model, workload
)

select
    row_number() over (order by has_frontier desc, parts desc, points desc, peak desc nulls last, model, workload) as view_id,
    model, base_model, workload, series, points
from counted
order by view_id
limit {{ rows }} / 50
