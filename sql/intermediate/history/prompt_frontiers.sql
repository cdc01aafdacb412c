-- One row per series, day on which it was measured, and point of that day's frontier within the limit on TTFT.
-- scope: history
-- linear: the window forgets a point once it is beaten by one that lasts as long.
with with_days as (
    select
        key, series,
        undominated_days(case when is_prompt then interactivity_tps end, total_tps_per_gpu, day, gone_on) over (partition by series) as days
    from lifetimes
    where is_measured
)

select key, series, unnest(days) as day from with_days
