-- One row per cause that keeps pairs from a verdict: why they are withheld, or `no_figures` if a side has no sound round.
-- scope: question
with incomplete as (
    select point_id, cause from differences group by point_id, cause having cause is not null or count(baseline_value + candidate_value) = 0
)

select coalesce(cause, 'no_figures') as cause, count(*) as pairs from incomplete group by 1 order by 1
