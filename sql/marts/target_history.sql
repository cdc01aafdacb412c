-- One row per month, series and interactivity target: `frontier_targets` as it stood at the month's end, at today's prices.
-- scope: workload
-- runs: alongside
select * from target_figures where month is not null
