-- One row per series, day on which it was measured, and point that was on its frontier that day.
-- scope: history
-- linear: the window forgets a point once it is beaten by one that lasts as long.
with with_days as (
    select key, series, undominated_days(interactivity_tps, total_tps_per_gpu, day, gone_on) over (partition by series) as days
    from lifetimes
    where is_measured
)

select key, series, unnest(days) as day from with_days
