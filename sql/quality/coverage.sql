-- One row: how many points get how far towards an answer.
-- scope: lake
select {{ ["points", "with_figure", "per_gpu", "with_cost", "counted_by_name", "blocked"] | each("coalesce(sum($), 0) as $") }}
from series_months
