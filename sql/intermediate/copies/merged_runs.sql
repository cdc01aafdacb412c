-- One row per run that is merged with its copies, or that takes its setup from those of its fellow rounds.
-- scope: month
-- needs: copies
-- linear: a measurement has at most one setup.
select run_key, original_key, place, is_restated, coalesce(fellow_rounds.setup_key, original_key) as setup_key
from copies
left join fellow_rounds on fellow_rounds.measurement = original_key

union all

select measurement, measurement as original, null, restates, setup_key from fellow_rounds where not is_copied
