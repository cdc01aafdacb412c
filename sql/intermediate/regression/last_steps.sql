-- One row per deployment and load that has had a step, in any metric: the day of the last.
-- scope: deployment
-- needs: change_points
select hash_key(deployment_id, concurrency, request_rate) as rung, max(date) as since from change_points group by rung
