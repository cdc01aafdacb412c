-- One row per point and caveat. `doubted_points` has the conditions.
-- scope: month
-- runs: alongside
-- linear: there are a few codes.
with codes (code, blocks, message) as (
    values
        {% for caveat in caveats %}
        ({{ caveat.code | literal }}, {{ caveat.blocks }}, {{ caveat.message | literal }}){{ "," if not loop.last }}
        {% endfor %}
),

listed as (
    select point_id, source, artifact, month, failed_tasks, reasons, unnest(string_to_array(caveats, ', ')) as listed_code
    from points
    where caveats is not null
)

select
    point_id, code, blocks, source, artifact, month,
    case code when 'failed_accuracy' then message || failed_tasks when 'retracted' then message || reasons else message end as message
from listed
left join codes on code = listed_code
