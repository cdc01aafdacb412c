-- One row per series and day on which it was measured in these months, and its last day before them.
-- scope: history
select distinct series, day, true as is_new from timeline where is_measured and is_new
union all
select series, max(day), false from timeline where is_measured and not is_new group by series
