-- One row per artifact, metric and predictor: its error over all points. The largest studies come first.
-- linear: the windows sort the studies once.
select
    row_number() over (order by points desc nulls last, source, artifact, metric, predictor) as panel_id,
    source, artifact, metric, predictor, points, coverage_pct, mape_pct, shape_error_pct,
    count(*) over () as available
from prediction_accuracy
where level = 'total'
order by panel_id
limit {{ rows }} / 50
