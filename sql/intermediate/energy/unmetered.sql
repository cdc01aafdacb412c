-- One row per artifact and month with valid measurements that have no measured power, although a log lies beside them.
-- scope: month
-- needs: metered_folders
-- linear: a folder is listed once, however many power logs it has.
select source, artifact, month, count(*) as count
from metered_folders
join measurements using (source, folder)
where is_valid and measured_w_per_gpu is null
group by source, artifact, month
