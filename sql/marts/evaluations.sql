-- One row per accuracy result and series that it describes. `judged_evaluations` says when it fails.
-- scope: lake
-- needs: judged_evaluations
-- linear: an evaluation meets the few series of its model.
{% from "describes.jinja" import describes %}
select evaluation.*, series_id
from judged_evaluations as evaluation
left join (select distinct series_id, {{ evaluated | each }} from current_points) as measured
    on {{ describes("evaluation", "measured", evaluated) }}
order by source, artifact, location, series_id
