-- One row per month that lies within ninety days before a current point.
-- scope: deployment
with days as (
    select distinct cast(date as int) as day from current_points where date is not null
),

earlier as (
    select day - unnest([0, 18, 36, 54, 72, 90]) as day from days
)

select distinct to_char(cast(cast(day as int) as date), '%Y-%m') as month from earlier
