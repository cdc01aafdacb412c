-- One row if the keys of runs and points do not add up, so that `faulty_keys` must look for the cause.
-- scope: month
-- linear: each side is one row.
with of_runs as (
    select count(*) - count(distinct run_key) as repeated from runs
),

wanted as (
    select count(point_key) as points, bit_xor(point_key) as digest from (select distinct point_key from runs)
),

present as (
    select count(*) as points, bit_xor(point_key) as digest from points
)

select present.points
from of_runs, wanted, present
where repeated > 0 or wanted.points <> present.points or wanted.digest <> present.digest
