-- One row per point through which the targets' curves are drawn: the frontier, within the limit on TTFT if there is one.
-- scope: workload, question
-- kept: view
-- linear: the window sorts each series once, and a point is found by its id.
{% from "rankings.jinja" import rankings %}
select {{ knot | each }}, date, num_gpus, cast(null as varchar) as month, false as carried_over
{% if frontier.max_ttft_ms is none %}
from {{ rankings[tokens].frontier }}
{% else %}
from current_points
where point_id in (select point_id from contenders) and interactivity_tps > 0 and total_tps_per_gpu > 0
    and ttft_{{ frontier.percentile }}_ms <= {{ frontier.max_ttft_ms }}
qualify is_undominated(interactivity_tps, total_tps_per_gpu) over (partition by series_id)
{% endif %}
