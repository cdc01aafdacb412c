-- One row per reason for which an artifact, or some of its rows, was rejected.
select source, artifact, location, left(message, 400) || case when length(message) > 400 then '…' else '' end as message
from findings
where severity = 'error'
order by source, artifact, code, field
limit {{ rows }} / 100
