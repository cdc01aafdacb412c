-- One row per point that has a variant: whether it is the baseline, and the key on which it finds a partner.
-- Unless the pipeline names the baseline, variants are compared only within their artifact.
-- scope: month, workload
-- kept: view
-- linear: a point has one artifact and month.
with chosen as (
    select hash_key(source, artifact, month) as place, min(baseline) as baseline, bool_or(is_named) as is_named from baselines group by place
)

select
    point_id, series_id, source, artifact, requests_failed, rounds_used, isl_mean, osl_mean, caveats, blocked,
    {{ (dimensions + compared_metrics) | each }},
    variant as name,
    variant = baseline as is_baseline,
    hash_key(source, case when is_named then hardware else artifact end, model, workload, concurrency, request_rate) as family
from chosen
join points on hash_key(source, artifact, month) = place
where variant is not null
