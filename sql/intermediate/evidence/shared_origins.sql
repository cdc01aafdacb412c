-- One row per artifact with several runs, month and statement about them.
-- scope: month
-- kept: state
select source, artifact, month, dimension, value, basis, from_artifact, location, used from stg_origins where not is_lone
