-- One row per caveat's message. That of a blocking one can differ between points, so it names its point.
select distinct code, case when blocks then point_id end as point_id, message
from caveats
where point_id in (select point_id from report_points)
order by point_id nulls first, code, message
limit {{ rows }} / 8
