-- One row per artifact of the page's points.
-- linear: a point is found by its id.
select distinct file_no, source, artifact
from report_points as kept
join current_points as points on kept.point_id = points.point_id
order by file_no
