-- One row per point on a series' frontier, on each day that the frontier changed.
-- scope: history
-- runs: alongside
-- linear: the joins are on a series' day and a point's key, and the window sorts the days.
with fingerprints as (
    select series, day, bit_xor(key) as members from daily_frontiers group by series, day
),

changes as (
    select days.series, days.day, cast(cast(days.day as int) as date) as date
    from measured_days as days
    left join fingerprints on fingerprints.series = days.series and fingerprints.day = days.day
    qualify is_new and days.day >= 0 and members is distinct from lag(members) over (partition by days.series order by days.day)
),

dated as (
    select *, to_char(date, '%Y-%m') as month from changes
)

select
    dated.date, dated.month,
    cast(cast(nullif(timeline.day, -1) as int) as date) as measured_on,
    point_id, series_id, framework_version, interactivity_tps, {{ (series + efficiency + more_costs) | each }}
from dated
join daily_frontiers on daily_frontiers.series = dated.series and daily_frontiers.day = dated.day
left join timeline on timeline.key = daily_frontiers.key
