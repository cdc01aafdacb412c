-- One row per point that a later version of its deployment replaced on its own day.
-- scope: history
-- needs: timed_versions
-- linear: the windows pass over each ladder's day once.
with versions as (
    select *, max(moment) over (partition by ladder_day, version) as ended from timed_versions
)

select key from versions qualify next_covering_day(load, ended, is_measured) over (partition by ladder_day) is not null
