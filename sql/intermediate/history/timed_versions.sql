-- One row per new point that has a version and a time of day.
-- scope: history
select key, hash_key(ladder, day) as ladder_day, load, is_measured, version, moment from timeline where moment is not null
