-- One row: the size of the lake, against which the page tells what it left out.
-- linear: each side is one row.
with measured as (
    select count(*) as points, min(date) as first_date, max(date) as last_date
    from points
),

current_views as (
    select distinct model, workload
    from current_points
),

seen as (
    select
        count(*) filter (where status = 'loaded') as loaded,
        count(*) filter (where status = 'rejected') as rejected,
        count(*) filter (where status = 'skipped') as skipped,
        count(*) filter (where status = 'duplicate') as duplicates
    from artifacts
),

audited as (
    select count(distinct figure) as figures, sum(checked) as checked, sum(mismatched) as mismatched
    from audit
)

select
    measured.*,
    seen.*,
    audited.*,
    -- The threshold of `comparisons`: a smaller difference does not matter.
    {{ threshold }} as threshold_pct,
    (select count(*) from current_views) as views,
    (select count(*) from current_points) as current_points,
    (select count(*) from runs where copy_of is not null) as copies,
    (select count(*) from findings where severity = 'error') as errors
from measured
cross join seen
cross join audited
