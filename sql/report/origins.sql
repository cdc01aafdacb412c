-- One row per statement from outside the records that went into the GPU count of one of the page's files.
-- linear: a statement has at most one file.
select file_no, dimension, value, basis, from_artifact, location
from evidence
join report_files as files on evidence.source = files.source and evidence.artifact = files.artifact
where used and dimension in ('num_gpus', 'prefill_gpus', 'decode_gpus', 'tp', 'pp', 'dp', 'replicas')
order by dimension <> 'num_gpus', file_no, dimension, value, from_artifact, location
limit {{ rows }}
