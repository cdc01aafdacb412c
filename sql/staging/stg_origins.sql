-- One row per artifact, month and statement about its runs from outside their records. Those of a long file can repeat.
-- scope: month
-- linear: an artifact is listed once.
select source, artifact, month, dimension, value, basis, from_artifact, location, used, records is null as is_lone
from raw_origins
left join stg_artifacts on stg_artifacts.artifact_key = raw_origins.artifact_key
