-- One row per deployment and day on which it was measured, so that no point need be read to find those.
-- scope: month
-- kept: state
-- runs: alongside
select distinct deployment_id, date, month from points where date is not null
