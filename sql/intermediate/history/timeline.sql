-- One row per point of these months, and per point that was still current before them.
-- A ladder is a deployment at one kind of load: only points on the same ladder replace each other.
-- scope: history
{% set shown = (knot + ["framework_version", "num_gpus"] + efficiency + more_costs) | unique | list %}
select
    hash_key(point_id) as key,
    hash_key(series_id) as series,
    hash_key(deployment_id, concurrency is null, coalesce(concurrency, request_rate) is null) as ladder,
    coalesce(concurrency, request_rate, 0) as load,
    -- Undated is older than dated.
    coalesce(cast(cast(date as int) as bigint), -1) as day,
    month as point_month,
    not blocked and coalesce(total_tps_per_gpu, output_tps, total_tps, interactivity_tps) is not null as is_measured,
    coalesce(model is not null and hardware is not null and interactivity_tps > 0 and total_tps_per_gpu > 0, false) as is_drawn,
    ttft_{{ frontier.percentile }}_ms <= {{ frontier.max_ttft_ms | literal }} as is_prompt,
    true as is_new,
    hash_key(framework_version, version_label) as version,
    case when coalesce(framework_version, version_label) is not null then cast(measured_at as bigint) end as moment,
    {{ shown | each }}
from (select *, values_of(labels, {{ version_labels | each("'$'") }}) as version_label from points)

union all

select key, series, ladder, load, day, point_month, is_measured, is_drawn, is_prompt, false, null, null, {{ shown | each }}
from current_before
