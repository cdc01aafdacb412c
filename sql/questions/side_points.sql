-- One row per point of a side of `compare --at-speed` that is the newest of its deployment and load there.
-- Each side has series of its own, so that each gets its own frontier.
-- scope: question
-- linear: the window sorts the points once.
select * replace (concat(case when is_baseline then 'b' else 'c' end, series_id) as series_id)
from sides
where rounds_used is distinct from 0
qualify blocked or rank() over (
    partition by is_baseline, deployment_id, concurrency, request_rate, blocked order by date desc nulls last, measured_at desc nulls last
) = 1
