-- One row per point that no later day or version has replaced.
-- scope: current
-- runs: alongside
-- linear: the window passes over each series once, and a point is found by its id.
with young_enough as (
    select point_id
    from still_current
    {% if frontier.max_age_days is not none %}
    qualify day < 0 or coalesce(max(case when is_measured then day end) over (partition by series) - day <= {{ frontier.max_age_days }}, true)
    {% endif %}
)

select *
from points
where month in (select month from current_months) and point_id in (select point_id from young_enough)
