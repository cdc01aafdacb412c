-- One row per deployment of the page's points, and set of labels: a version is a label, but makes no new deployment.
-- linear: a point and its series are found by their ids.
select distinct
    deployment_no, line_id, deployment_id, serving, num_gpus, prefill_gpus, decode_gpus, tp, pp, dp, ep, setup, labels
from report_points as kept
join current_points as points on kept.point_id = points.point_id
join report_series as series on points.series_id = series.series_id
order by deployment_no
