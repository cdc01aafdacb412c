-- One row per prediction that has both sides. Of too many, every nth in order of the measured value.
-- linear: a prediction has one panel, and the windows sort each once.
with numbered as (
    select
        panel_id, model, hardware, workload, concurrency, unit, status, measured, predicted,
        row_number() over (partition by panel_id order by measured, predicted, location) as position,
        count(*) over (partition by panel_id) as available,
        count(*) over () as in_all_panels
    from predictions
    join report_accuracy as accuracy
        on predictions.source = accuracy.source
        and predictions.artifact = accuracy.artifact
        and predictions.metric = accuracy.metric
        and predictions.predictor = accuracy.predictor
    where measured is not null and predicted is not null
)

select panel_id, model, hardware, workload, concurrency, unit, status, measured, predicted, available
from numbered
where (position - 1) % (1 + in_all_panels / ({{ rows }} / 3 + 1)) = 0
order by panel_id, position
