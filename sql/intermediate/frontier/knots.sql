-- One row per point of a curve: a series' frontier now, where `month` is NULL, or at a month's end.
-- Of points that tie, the one with the fewest GPUs stands for all.
-- scope: workload, question
-- linear: the windows sort each frontier once.
with of_all_times as (
    select * from current_knots
    {% if not is_question %}

    union all by name

    select * from month_end_knots qualify not (offline and bool_or(not offline) over (partition by hash_key(month, model, workload)))
    {% endif %}
)

select *
from (select *, hash_key(series_id, month) as curve from of_all_times)
qualify interactivity_tps is distinct from lag(interactivity_tps) over (partition by curve order by interactivity_tps, num_gpus, point_id)
