-- One row per month in which a run that was just read could be a copy or a round of an older one.
-- scope: month
select month from old_runs where date in (select date from new_runs)
union
select month from old_runs where twin in (select twin from new_runs)
