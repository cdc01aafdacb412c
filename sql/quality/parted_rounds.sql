-- One row per artifact and month with rounds that have no copy, and whose fellows a copy took to another point.
-- scope: month
-- needs: round_lists
-- linear: a measurement has one point, and the windows pass over each list once.
with placed as (
    select source, artifact, month, location, is_copied
    from round_lists
    join round_points on round_points.run_key = measurement
    qualify min(point_key) over (partition by list) <> max(point_key) over (partition by list)
        and min(case when not is_copied then point_key end) over (partition by list)
            = max(case when not is_copied then point_key end) over (partition by list)
)

select source, artifact, month, min(location) as location, count(*) as count
from placed
where not is_copied
group by source, artifact, month
