-- One row per series of the page, target and day on which the best measured point that is at least that fast changed.
-- Its throughput is NULL from a day on which the series stopped being that fast.
-- linear: there are a few speeds, and the windows sort each line once.
with daily as (
    select
        line_id,
        target_tps,
        date,
        max(total_tps_per_gpu) filter (where interactivity_tps >= target_tps) as total_tps_per_gpu,
        max(framework_version) filter (where measured_on = date) as framework_version
    from frontier_history as history
    join report_series as series on history.series_id = series.series_id
    cross join report_speeds
    where date is not null
    group by line_id, target_tps, date
),

with_previous as (
    select *, lag(total_tps_per_gpu) over (partition by line_id, target_tps order by date) as previous
    from daily
),

steps as (
    select
        *,
        row_number() over (partition by line_id, target_tps order by date desc) as age,
        count(*) over () as available
    from with_previous
    where total_tps_per_gpu is distinct from previous
)

select line_id, target_tps, date, framework_version, total_tps_per_gpu, available
from steps
-- A cut keeps the last 30 steps of the leading series rather than the last step of all.
order by age > 30, line_id, age, target_tps
limit {{ rows }} / 2
