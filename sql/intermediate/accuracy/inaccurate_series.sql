-- One row per series that fails a task, by the evaluations that describe it most closely.
-- scope: month
-- needs: accuracy_verdicts
-- linear: a series meets the few evaluated setups of its model.
{% from "describes.jinja" import describes %}
with measured as (
    select distinct series_key, {{ evaluated | each }} from measurements
),

closest as (
    select series_key, task, failure
    from accuracy_verdicts as verdict
    join measured on {{ describes("verdict", "measured", evaluated) }}
    qualify rank() over (partition by series_key, task order by {{ evaluated | each("cast(verdict.$ is not distinct from measured.$ as int)", " + ") }} desc) = 1
),

failed as (
    select series_key, min(failure) as failure from closest group by series_key, task having count(failure) = count(*)
)

select series_key, string_agg(failure, '; ' order by failure) as failed_tasks from failed group by series_key
