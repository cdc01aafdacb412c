-- One row per artifact and statement from outside its records. It is used if it decided any of the artifact's runs.
-- scope: artifact
-- runs: alongside
select source, artifact, dimension, value, basis, from_artifact, location, used from lone_origins

union all

select source, artifact, dimension, value, basis, from_artifact, location, bool_or(used)
from shared_origins
group by source, artifact, dimension, value, basis, from_artifact, location
