-- One row per file or run that is in no result although it is not broken, with the reason. The kinds take turns.
-- linear: an artifact has one reason, and the windows sort each kind once.
with reasons as (
    select source, artifact, min(message) as message
    from findings
    group by source, artifact
),

omitted as (
    select
        status as kind, artifacts.source, artifacts.artifact, cast(null as varchar) as location,
        case status when 'duplicate' then 'the same bytes as ' || duplicate_of else message end as reason
    from artifacts
    left join reasons on artifacts.source = reasons.source and artifacts.artifact = reasons.artifact
    where status in ('skipped', 'duplicate')

    union all

    select
        'run' as kind, source, artifact, location,
        case when requests_failed > 0 then concat(requests_failed, ' requests failed', ' of ' || cast(requests_total as varchar)) end as reason
    from runs
    where not used and copy_of is null
),

turns as (
    select
        *,
        row_number() over (partition by kind order by source, artifact, location) as turn,
        count(*) over (partition by kind) as available
    from omitted
)

select kind, source, artifact, location, left(reason, 400) || case when length(reason) > 400 then '…' else '' end as reason, available
from turns
order by turn, kind
limit {{ rows }} / 20
