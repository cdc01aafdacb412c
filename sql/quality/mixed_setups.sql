-- One row per series with no engine whose frontier is drawn over several setups, which may be several engines.
-- scope: lake, question
select
    series_id, hardware,
    first_value(source order by source, artifact) as source,
    first_value(artifact order by source, artifact) as artifact,
    min(coalesce(setup, '')) as one,
    max(coalesce(setup, '')) as another
from current_points
where framework is null and model is not null and hardware is not null and blocked is not true
    and interactivity_tps > 0 and coalesce(total_tps_per_gpu, output_tps_per_gpu) > 0
group by series_id, hardware
-- A bare number in a path is a load or a repeat, not an engine.
having count(distinct regexp_replace(coalesce(setup, ''), '\b[0-9.]+\b|[-/]', '', 'g')) > 1
order by hardware, one, another
