-- One row per interactivity target of the pipeline. The page suggests them, and has a history for each.
select distinct target_tps
from frontier_targets
order by target_tps
limit 100
