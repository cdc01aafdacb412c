-- One row per part whose point to deploy has real lengths over a tenth from those asked for, and no nominal ones.
-- scope: question
select distinct hardware, round(isl_mean) as isl, round(osl_mean) as osl
from fleets
where isl is null and isl_mean + osl_mean is not null and (abs(isl_mean / {{ asked_lengths[0] }} - 1) > 0.1 or abs(osl_mean / {{ asked_lengths[1] }} - 1) > 0.1)
order by hardware, isl, osl
