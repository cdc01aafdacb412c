-- One row per service level that the version has goodput for.
-- scope: question
select distinct slo from goodput order by slo
