-- One row per series: when it was measured, and how much. Every series has a current point, which gives its names.
-- scope: workload
-- runs: alongside
-- linear: each side has one row for a series.
with named as (
    select
        series_id, {{ (series + ["base_model"]) | each("min($) as $") }}, bool_or(offline) as offline,
        count(*) as current_points, count(distinct hash_key(deployment_id)) as deployments
    from current_points
    group by series_id
),

measured as (
    select hex_id(series_key) as id, min(first_day) as first_measured_on, max(last_day) as last_measured_on, sum(points) as points, sum(rounds) as rounds
    from series_months
    group by series_key
)

select named.*, first_measured_on, last_measured_on, points, rounds, coalesce(drawn, 0) as frontier_points
from named
left join measured on id = named.series_id
left join (select series_id as drawn_id, count(*) as drawn from frontier group by series_id) on drawn_id = named.series_id
order by {{ series | each }}, series_id
