-- One row per kind of finding, with one example. The gravest come first.
-- linear: there are a few kinds.
with kinds as (
    select
        severity,
        code,
        sum(count) as occurrences,
        first_value(artifact order by source, artifact, field) as example_artifact,
        first_value(left(message, 400) || case when length(message) > 400 then '…' else '' end order by source, artifact, field) as example
    from findings
    group by severity, code
)

select *, count(*) over () as available
from kinds
order by case severity when 'error' then 0 when 'warning' then 1 else 2 end, occurrences desc, code
limit {{ rows }} / 100
