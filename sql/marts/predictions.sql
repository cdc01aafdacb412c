-- One row per point, predictor and metric.
-- scope: artifact
-- needs: raw_predictions
select
    artifact_key, source, artifact, location, predictor, metric, topology, unit, measured, predicted, status,
    {{ dimensions | but(["month", "workload", "num_gpus"]) | each }},
    coalesce(to_char(date, '%Y-%m'), 'undated') as month,
    coalesce(workload, slashed(isl, osl), scenario) as workload,
    gpus as num_gpus,
    predicted / nullif(measured, 0) as ratio,
    predicted - measured as difference
from gpu_counts
order by source, artifact, location, predictor, metric
