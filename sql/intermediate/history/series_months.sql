-- One row per series and month, so that `series` need not read every point.
-- scope: month
-- kept: state
select
    series_key, month, min(date) as first_day, max(date) as last_day, count(*) as points, sum(coalesce(rounds, 1)) as rounds
from points
group by series_key, month
