-- One row per month and point of a series' curve at the month's end, which is that of its last day until then.
-- scope: history
-- kept: state
-- runs: alongside
-- linear: a series has one last day in each month, and a point is found by its key.
with spans as (
    select series, day, lead(day) over (partition by series order by day) as next_day from measured_days
),

last_days as (
    select series, day, month, last_day
    from month_ends
    join spans on day <= last_day and (next_day is null or next_day > last_day)
),

members as (
    select key, month, to_char(cast(cast(last_days.day as int) as date), '%Y-%m') <> month as carried_over
    from last_days
    join {{ "daily_frontiers" if frontier.max_ttft_ms is none else "prompt_frontiers" }} using (series, day)
)

select {{ knot | each }}, cast(cast(nullif(day, -1) as int) as date) as date, num_gpus, month, carried_over
from members
join timeline on timeline.key = members.key
