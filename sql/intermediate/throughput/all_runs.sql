-- One row per run, and one more for each set of copies merged.
-- scope: month
-- kept: view
-- replaces: deployed
-- linear: a run has at most one original.
select reported_runs.*, merged_runs.original_key, false as is_merged
from reported_runs
left join merged_runs on merged_runs.run_key = reported_runs.run_key

union all by name

select * from merged_copies
