-- One row per point that `plan` quotes although its deployment was over 5% slower at that load on a later day.
-- The later point has another setup or other labels, or it would have replaced the quoted one.
-- scope: question
-- linear: one point of each series meets the others of that series.
{% from "rankings.jinja" import rankings %}
with keyed as (
    select
        point_id, hardware, date, artifact, {{ rankings[tokens].per_gpu }} as tps_per_gpu,
        hash_key(series_id, {{ gpu_layout | each }}, concurrency, request_rate) as load
    from judged_points
    where (obstacle is distinct from 'filter') and blocked is not true
)

select
    quoted.point_id, quoted.hardware, later.date, later.artifact,
    100 * (1 - later.tps_per_gpu / quoted.tps_per_gpu) as drop_pct
from plan
join keyed as quoted on quoted.point_id = plan.point_id
join keyed as later on later.load = quoted.load and coalesce(later.date > quoted.date, later.date is not null)
where later.tps_per_gpu < 0.95 * quoted.tps_per_gpu
qualify row_number() over (partition by quoted.point_id order by later.date desc, later.point_id) = 1
order by quoted.hardware, quoted.point_id
