-- One row per artifact with a single run, and statement about it.
-- scope: month
-- kept: state
select source, artifact, month, dimension, value, basis, from_artifact, location, used from stg_origins where is_lone
