-- One row per kind of reported figure, over all artifacts. Those that differ most often come first.
select figure, sum(checked) as checked, sum(mismatched) as mismatched, max(max_difference) as max_difference
from audit
group by figure
order by mismatched desc, checked desc, figure
limit {{ rows }} / 100
